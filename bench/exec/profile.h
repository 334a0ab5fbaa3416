/* Turns what the preload library and /proc showed of one run into that run's records. */
#ifndef EXEC_PROFILE_H
#define EXEC_PROFILE_H

#include "base/alloc.h"
#include "exec/symbols.h"
#include "measure/host/processes.h"

/* One of the report's entries, which is for one lock at one call site. Times are in ticks. */
struct profile_item {
	const struct report_entry *entry;
	const struct report_contention *contention; /* all zeros if nobody waited */
	/* The entry whose process and address identify its lock. It may be from the other run. */
	const struct report_entry *lock;
	uint32_t site;                   /* an index in the symbolizer's sites */
	float caused, inherited, passed; /* `caused` includes the second, and not the third */
};

struct profile_lock {
	struct profile_item *items; /* sorted by access */
	size_t count;
	double wait;
	double owed;     /* blame passed to this lock, and not yet shared among its holders */
	bool is_matched; /* with a lock of the other run */
};

struct profile {
	struct profile_report *report;
	double ns_per_tick;
	struct symbolizer symbolizer;
	struct profile_item *items; /* sorted by lock */
	struct profile_lock *locks;
	size_t item_count, lock_count;
	uint32_t last_light_process; /* 0 unless a full profile was appended to a light one */
	double unblamed; /* the light run's waiting for which the full run has no blame */
};

/* profile.c. The records that this and the other files return are never freed. */

/* If there is a `full` report, the first is from a light run, and the two are joined. */
struct profile profile_read(
    struct profile_report *, const struct profile_report *full, double ns_per_tick);
/* Sorts the items, and lists their locks afresh. */
void profile_find_locks(struct profile *);
/* NULL if the profile has no lock at that address. */
struct profile_lock *profile_lock_at(const struct profile *, uint32_t process, uint64_t address);
/* The totals and the most contended locks and sites. A wait open since `end_ticks` never ended. */
struct mutexes_record *mutexes_summarise(struct profile *, uint64_t end_ticks);
/* The lock that threads share most, or NULL if no lock was taken by two threads. */
const struct sharing_record *sharing_summarise(struct profile *);
/* Appends a line for each stack that waited, which starts with `root`. */
void profile_fold_stacks(struct profile *, const char *root, struct text *);
void profile_free(struct profile *);

/* blame.c */

/* Sets what each of the lock's items caused directly. */
void blame_holders(const struct profile_lock *);
/* Passes the blame for a hold that was itself waiting on to the holders of that other lock. */
void blame_pass_on(const struct profile *);
/* Sets a site's chain, given its item that passed on the most. */
void blame_find_chain(struct profile *, const struct profile_item *, struct site_record *);

/* profile_merge.c */

/* Whether a full profile of so many acquisitions adds much to a run. */
bool full_profile_is_costly(double acquisitions, double real_ns);
/* Whether a full profile has waits, and is so costly that it may have changed them. */
bool profile_is_disturbing(const struct profile_report *, double real_ns);
/* Adds a full profile to a light one. Its processes are numbered after the light one's. */
void profile_append(struct profile_report *light, const struct profile_report *full);
/*
 * Matches the locks of the two runs, scales the blame to the light run's waits, and leaves each
 * figure in only one run's entries.
 */
void profile_merge(struct profile *);

/* condition_waits.c */

/* NULL if no thread waited on a condition variable. */
const struct conditions_record *conditions_summarise(struct profile *);

/* proc_monitor.c */

enum { SHORTEST_POLL_INTERVAL_NS = 2000000 };

/* Set `tree.root`, `report` and `mutexes_spin`, and zero the rest. */
struct proc_monitor {
	struct process_tree tree;
	struct report_threads *report;       /* NULL without a profile */
	bool mutexes_spin;                   /* so a wait for one explains no sleep */
	struct watched_thread *threads;      /* sorted by id */
	struct watched_thread *sleepers;     /* those that have ended with some unexplained sleep */
	struct monitored_process *processes; /* sorted by pid */
	size_t thread_count, sleeper_count, process_count;
	uint64_t first_poll_ns, last_poll_ns;
	struct monitor_record totals;
};

/* Returns how long to wait before the next poll. */
uint64_t proc_monitor_poll(struct proc_monitor *);
/* Call it once, after the last poll. The symbolizer is NULL without a profile. */
const struct monitor_record *proc_monitor_summarise(struct proc_monitor *, struct symbolizer *);
void proc_monitor_free(struct proc_monitor *);

#endif
