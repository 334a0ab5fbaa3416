/* What the files that analyse and describe a program's results share. */
#ifndef EXEC_FINDINGS_H
#define EXEC_FINDINGS_H

#include "exec/exec.h"

/* A sampled hold time is marked as doubtful if its relative error is above this. */
#define DOUBTFUL_HOLD_ERROR 0.25
/* Waiting for locks is ignored below this share of the run's time. */
#define NEGLIGIBLE_WAIT_SHARE 0.02
/* A call site with less than this share of the waiting is left out of a table for people. */
#define NEGLIGIBLE_SITE_SHARE 0.01

/* program.c */

/* What all of the runs together showed of the program. */
struct program_facts {
	uint32_t most_threads, most_processes;
	bool left_processes, was_offered_library, had_mutex, had_libc_only_mutex;
	bool had_other_locks; /* rwlocks, or anything else that a profile has rows for */
	bool had_rwlock; /* in a run with one of our locks, which the user may think replaced it */
	struct strings without_library; /* the names of some such processes */
};

struct program_facts program_facts(const struct results *);
/* NULL if the results have no profile. */
const struct program_run *first_profile(const struct results *);
/* How long a profiled run's threads slept, apart from waiting for locks; NAN if unknown. */
double unexplained_ns(const struct results *, const struct program_run *);
/* A profiled run's real time over the mean of the same lock's other runs; NAN if there are none. */
double profile_slowdown(const struct results *, const struct program_run *);

/* hook_failures.c */

/* Whether a seccomp filter or a memory limit may have kept the run's hooks from working. */
bool were_hooks_hindered(const struct program_run *);
/* Warns of what the hooks may have done to the runs. Returns whether any run hindered them. */
bool add_hook_warnings(struct strings *, const struct results *);

/* mutex_table.c */

/* "push (queue.c:42)", "push (server+0x1234)" or "server+0x1234", without long C++ parameters. */
const char *site_in_brief(const struct site_record *);
/* "cache_lock (read)", or just a mutex's name. */
const char *lock_in_words(const char *name, const char *access);
/* "under mcs", or "before". */
const char *profile_label(const struct run_record *, const struct program_run *);

/* waiting.c */

/* Adds a paragraph for each finding of each profile, and then one for each caveat. */
void add_waiting_sentences(struct strings *, const struct summary *);

/* profile_diff.c */

/* One call site in two profiles. */
struct site_change {
	const struct site_record *site; /* from the later profile, unless only the earlier has it */
	/* By side. NAN if a profile had too many sites to list this one. */
	double wait_ns[2], caused_ns[2];
};

/* The sites of both, those with the most waiting first. The caller frees the array. */
struct site_change *find_site_changes(
    const struct mutexes_record *before, const struct mutexes_record *after, size_t *count);
double caused_wait_change_ns(const struct site_change *);
/* Each profile beside the first, site by site. It has no form in CSV or JSON. */
struct table profile_diff_table(const struct summary *);

/* mimic.c */

/* If the run mimics a real program's mutex, this adds what it predicts for that program. */
void add_forecast(struct strings *, const struct summary *);

#endif
