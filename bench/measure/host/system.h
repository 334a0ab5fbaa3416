/* What differs from one operating system to the next. Strings are kept until exit. */
#ifndef MEASURE_HOST_SYSTEM_H
#define MEASURE_HOST_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#include "base/error.h"
#include "base/quantity.h"

/* LB_GENERIC_SYSTEM makes a Linux build use the code for systems that offer only POSIX. */
#if defined(__linux__) && !defined(LB_GENERIC_SYSTEM)
#define ON_LINUX
#endif

#ifdef LB_GENERIC_SYSTEM
enum { MAY_PIN = false };
#else
enum { MAY_PIN = true };
#endif

#ifdef STATIC_PROGRAM
enum { IS_STATIC = true };
#else
enum { IS_STATIC = false };
#endif

#ifdef HAS_PRELOAD
enum { CAN_PRELOAD = true };
#else
enum { CAN_PRELOAD = false };
#endif

#define MEMORY_FILE_NAME "lockbench"

struct thread_usage {
	uint64_t cpu_ns;
	bool knows_switches, knows_queue;
	uint64_t sleeps, switches;
	uint64_t queued_ns; /* runnable, but waiting for a CPU */
};

struct thread_usage system_thread_usage(void);
/* The calling thread's CPU clock, which any thread may read with system_thread_cpu_ns(). */
clockid_t system_thread_cpu_clock(void);
/* NAN except on Linux. Other systems' figures for a running thread may be a time slice old. */
double system_thread_cpu_ns(clockid_t);
/* Sleeps until clock_ns() reaches that time, and wakes as soon after it as the system can. */
void system_sleep_until(uint64_t time_ns);
uint32_t system_allowed_cpu_count(void);
size_t system_page_bytes(void);
/* Raises the limit on open files as far as it goes. */
void system_allow_more_files(void);
/* An open file in memory, which other programs don't inherit; or -1 with errno set. */
int system_open_memory_file(void);
/* False if the path is on a file system that is mounted noexec. */
bool system_runs_code_from(const char *path);
/* Loads a shared object from its bytes. It is never unloaded. */
bool system_load_code(const char *bytes, size_t length, struct error *);
/* Makes child programs reserve room for the thread-local data of such objects. */
void system_reserve_thread_storage(void);
/* 0 if unknown. */
uint32_t system_thread_count(pid_t);
/* Asks the system to kill this process when its parent dies. Only Linux can. */
void system_end_with_parent(void);
/*
 * Makes this process adopt orphaned descendants, and receive `signal` when its parent dies. Only
 * Linux can.
 */
void system_become_reaper(int signal);
/* A path by which this program can be run again. */
const char *system_own_path(const char *argv0);
/* The hypervisor and container, "none", or NULL if unknown. */
const char *system_virtualisation(void);
/* Whether an emulator runs this program's instructions, or the whole machine's. */
bool system_is_emulated(void);

/* How long the scheduler lets a busy thread run while another wants its CPU, at the longest. */
#if defined(__linux__)
#define TIME_SLICE_NS (4 * NS_PER_MS) /* about 3 ms, ended by a tick of commonly 250 Hz */
#elif defined(__APPLE__)
#define TIME_SLICE_NS (10 * NS_PER_MS) /* XNU preempts 100 times a second */
#elif defined(__FreeBSD__)
#define TIME_SLICE_NS (94 * NS_PER_MS) /* ULE's, which shrinks to 16 ms as more threads wait */
#else
#define TIME_SLICE_NS (100 * NS_PER_MS) /* OpenBSD's round robin, and the longest that we know */
#endif

/*
 * The tightest CPU quota on this process's cgroup or its ancestors, in CPUs, or INFINITY.
 * `root` goes before /proc and /sys, and is "" for the real ones.
 */
double cgroup_cpu_quota(const char *root);
/* The machine's memory, or this process's cgroup's limit if that is lower. */
double system_memory_bytes(void);

/*
 * The hypervisor, "none", or NULL if unknown. It is found from the firmware's names, for CPUs that
 * have no CPUID instruction. `root` is as above.
 */
const char *guest_hypervisor(const char *root);

/* The CPUs of a list such as "0-3,8" that were isolated at boot (isolcpus), or NULL if none was. */
const char *kernel_isolated_among(const char *cpu_list);

/* The calling thread's hardware counters, where the kernel offers them. */

enum counter { CYCLES, INSTRUCTIONS, CACHE_MISSES, COUNTER_COUNT };

struct counters {
	int files[COUNTER_COUNT];
};

/* They count in user space only, which is all that most users are allowed. */
struct counters counters_start(void);
/* NAN for one that isn't available, or that had to share the hardware. */
void counters_stop(struct counters, double counts[COUNTER_COUNT]);

#endif
