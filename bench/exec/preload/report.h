/*
 * The report: shared memory in which every process of a command tells lockbench what it did.
 * Nothing is buffered, so it is up to date even if a process is killed.
 */
#ifndef EXEC_PRELOAD_REPORT_H
#define EXEC_PRELOAD_REPORT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define REPORT_VARIABLE "LOCKBENCH_REPORT"
#define MAX_THREADS_VARIABLE "LOCKBENCH_MAX_THREADS"
#define REPORT_MAGIC UINT64_C(0x6c6f636b62656e63)

enum {
	MOST_REPORT_MODULES = 1 << 16,
	MOST_REPORT_ENTRIES = 1 << 22,
	MOST_REPORT_WAITS = 1 << 13,
	MOST_REPORT_STACKS = 1 << 17,
	MOST_REPORT_CONDITIONS = 1 << 18,
	REPORT_THREAD_SLOTS = 1 << 17,
	MOST_FRAMES = 62,
	THREAD_SET_WORDS = 6, /* as many as fit in the cache lines of a report_contention */
	THREAD_SET_BITS = 64 * THREAD_SET_WORDS,
};

enum lock_access { AS_MUTEX, AS_READER, AS_WRITER, AS_SPIN, AS_COND, ACCESS_COUNT };

/* Once a process's locks with a slot for every thread take this much, further ones start small. */
enum { FULL_LOCKS_MIB = 64 };

enum usage_flag {
	USED_MUTEX = 1,
	USED_LIBC_ONLY_MUTEX = 2,
	USED_RWLOCK = 4,
	USED_SMALL_LOCKS = 1 << 8,
	HAD_MEMORY_LIMIT = 1 << 9,
	HAD_NO_ROOM_FOR_PROFILE = 1 << 10,
};

struct report {
	uint64_t magic;
	bool profiling;         /* if so, this is the head of a struct profile_report */
	bool is_light;          /* only waits are profiled, which hardly slows the program */
	_Atomic bool is_paused; /* nothing is profiled while a server has no load */
	uint64_t clock_cost_ticks;
	_Atomic uint32_t processes;
	_Atomic uint32_t most_threads; /* the most mutex users alive at once in one process */
	_Atomic uint32_t usage;        /* of enum usage_flag */
	_Atomic bool is_failing, has_failed;
	char failure[256];
};

/*
 * Boyer and Moore's majority vote, over a sample of acquisitions, to find the thread that made the
 * most. Each of the `opposed` votes was another thread's, and cancelled one of the leader's.
 */
struct thread_vote {
	uint16_t thread, lead, opposed;
};

/*
 * The counts for one lock at one call site. Only the lock's holder writes an entry, so it needs no
 * atomics. Readers of an rwlock overlap, so each has an entry of its own.
 */
struct report_entry {
	_Alignas(64) struct entry_key {
		uint64_t mutex;
		uint64_t site;   /* a return address */
		uint32_t stack;  /* 0 until somebody has waited for the lock */
		uint32_t thread; /* also 0 until then, except for a reader */
	} key;
	uint64_t acquisitions;
	int64_t hold_ticks; /* estimated from a sample of the holds */
	uint32_t next;      /* in its process's hash chain */
	uint32_t process;   /* numbered from 1, since exec() keeps the pid */
	int32_t pid;
	float hold_variance; /* of hold_ticks, from its sampling */
	uint8_t access;
	bool has_contention;
	struct thread_vote vote;
};

/* An entry's figures for waiting. They are kept apart because most entries have none. */
struct report_contention {
	_Alignas(64) uint64_t waited;
	uint64_t wait_ticks, max_wait_ticks;
	uint64_t caused_ticks;            /* other threads' waiting during this entry's holds */
	uint64_t first_ticks, last_ticks; /* the first wait's start, and the last one's end */
	uint64_t max_hold_ticks;          /* of the holds that somebody waited for */
	/* The parts of the wait and of the caused wait in which the waiter held another lock. */
	uint64_t nested_wait_ticks, nested_caused_ticks;
	/* If set, the entry has only the waiting caused while its holder waited for this lock. */
	uint64_t blocked_on;
	uint64_t threads[THREAD_SET_WORDS]; /* a bit for each id, modulo THREAD_SET_BITS */
};

struct report_stack {
	uint32_t next, depth;
	uint64_t frames[MOST_FRAMES]; /* return addresses, the innermost first */
};

/* A wait in progress. Without this, a wait that never ends would not be reported. */
struct report_wait {
	_Alignas(64) _Atomic uint64_t since_ticks; /* 0 while unused */
	uint64_t mutex, site;
	uint32_t process;
	_Atomic uint64_t failed_tries; /* kept here so that threads seldom share a cache line */
};

/* Where an executable or shared library is mapped in one process. */
struct report_module {
	uint64_t start, end, bias;
	uint32_t process, next;
	struct fingerprint {
		uint64_t hash; /* 0 matches no file */
		bool is_build_id;
	} fingerprint; /* see fingerprint.h */
	struct timespec process_start;
	bool is_unloaded;
	char path[447];
};

enum sleep_kind { SLEEP_IN_JOIN, SLEEP_ON_CONDITION, SLEEP_ON_MUTEX, SLEEP_ON_RWLOCK, SLEEP_KINDS };

/* A thread's slot is its id modulo the count. It takes the slot over from any other thread. */
struct report_thread {
	_Alignas(64) _Atomic int32_t id;
	uint32_t process;
	uint64_t start_function, start_ticks; /* 0 if unknown */
	/*
	 * Twice the time spent in such waits. During a wait, the low bit is set and the wait's
	 * start is subtracted, so that one load gives an exact figure at any moment.
	 */
	_Atomic uint64_t sleeps[SLEEP_KINDS];
	uint64_t last_seen_ticks; /* lockbench writes this, when it finds the thread in /proc */
};

/*
 * One thread's waits on one condition variable from one stack; or, if `site` is 0, its signals.
 * Only that thread writes it.
 */
struct report_condition {
	struct condition_key {
		uint64_t condition, site;
		uint32_t stack, process;
		int32_t thread;
	} key;
	uint32_t next; /* in its process's hash chain */
	bool has_broadcast;
	uint64_t calls, wakeups;
	uint64_t wait_ticks, max_wait_ticks;
	uint64_t woken_ticks; /* the part of wait_ticks in waits that a signal ended */
	uint64_t since_ticks; /* when the present wait began, or 0 */
};

struct report_threads {
	/* lockbench's first and last polls of /proc. For a server, these bound its load. */
	_Atomic uint64_t first_poll_ticks, last_poll_ticks;
	_Atomic uint32_t condition_count;
	struct report_thread slots[REPORT_THREAD_SLOTS];
	struct report_condition conditions[MOST_REPORT_CONDITIONS];
};

/* This can be slightly negative, if the first wait began after `now_ticks`. */
static inline int64_t
sleep_ticks_at(uint64_t sleeps, uint64_t now_ticks)
{
	return (int64_t)(sleeps & 1 ? sleeps - 1 + 2 * now_ticks : sleeps) / 2;
}

/* Pages that are never touched take no memory. Items are numbered from 1. */
struct profile_report {
	struct report head;
	_Alignas(64) _Atomic uint32_t entry_count;
	_Atomic uint32_t module_count, stack_count;
	/* Acquisitions that found the entries full, and timed waits that timed out. */
	_Atomic uint64_t other_acquisitions, other_waited, other_wait_ticks;
	struct report_wait waits[MOST_REPORT_WAITS];
	struct report_entry entries[MOST_REPORT_ENTRIES];
	struct report_contention contention[MOST_REPORT_ENTRIES];
	struct report_stack stacks[MOST_REPORT_STACKS];
	struct report_module modules[MOST_REPORT_MODULES];
	struct report_threads threads;
};

#endif
