/* Reads other processes and their threads from Linux's /proc. On other systems it finds none. */
#ifndef MEASURE_HOST_PROCESSES_H
#define MEASURE_HOST_PROCESSES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct process_facts {
	pid_t pid, parent;
	enum process_relation { UNRESOLVED, DESCENDANT, UNRELATED } relation;
	char state, name[16];
	uint32_t threads;
	uint64_t user_ns, system_ns; /* including children that it has waited for */
	uint64_t stack_start;        /* this changes when it calls exec() */
};

/* All processes, marked by whether they descend from `root`. Set `root`, and zero the rest. */
struct process_tree {
	pid_t root;
	struct process_facts *all; /* sorted by pid; the root counts as its own descendant */
	size_t count;
};

struct thread_facts {
	pid_t id;
	char name[16];
	bool is_main, is_runnable;
	bool is_supervising; /* asleep until a child ends, or a signal comes */
	uint64_t cpu_ns, queued_ns, sleeps, turns_on_cpu;
};

/* Scans after the first are cheap, since unrelated processes are not read again. */
void process_tree_scan(struct process_tree *);
/* Signals the root's living descendants, and returns how many it reached. */
size_t process_tree_signal(struct process_tree *, int signal);
void process_tree_free(struct process_tree *);

/* Appends the process's threads to the array. */
void process_read_threads(pid_t, struct thread_facts **, size_t *count);
/* Whether it has mapped a file from system_open_memory_file(). False if we can't read its maps. */
bool process_maps_memory_file(pid_t);

#endif
