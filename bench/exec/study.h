/* A command's runs under each of several locks, or two commands' runs, as samples. */
#ifndef EXEC_STUDY_H
#define EXEC_STUDY_H

#include "exec/launch.h"
#include "exec/metric.h"
#include "samples/recorder.h"
#include "units/workshop.h"

struct study {
	struct strings command;  /* ends with NULL */
	struct strings commands; /* instead: a script for each side, whose names are the locks */
	const char *prepare, *load, *ready; /* for the shell; or NULL */
	struct metric metric;
	struct strings locks, libraries;
	struct strings spinning; /* the locks that never sleep */
	struct workshop workshop;
	uint32_t rounds, max_threads, cpu_count;
	uint64_t seed, timeout_ns; /* 0 if the user set no timeout */
	uint64_t budget_ns;        /* unless 0, rounds go on while they fit in it */
	struct text *stacks;       /* gets the profiles' folded stacks, unless NULL */
	double threshold_pct;      /* NAN unless given */
	struct topology topology;
	bool profile;
	enum streams streams;

	/* Told now and then how much of it is done, and of the most threads seen. */
	void (*on_progress)(void *context, uint32_t rounds, double share_done, uint32_t threads);
	void *context;
};

/* The first record of a results file. */
struct run_record study_run_record(const struct study *, const char *label, char *const *argv);
uint64_t study_run_count(const struct study *, uint32_t rounds);
/* A cold run of each command, the rounds, and then a profile under each lock. */
bool study_run(const struct study *, struct recorder *, struct error *);
/* One run under its one lock. `status` is the command's, or -1 if that was cut short. */
bool study_run_once(const struct study *, struct recorder *, int *status, struct error *);
void study_free(struct study *);

#endif
