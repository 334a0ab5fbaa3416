/* One run of the user's command under one lock. */
#ifndef EXEC_TRIAL_H
#define EXEC_TRIAL_H

#include "exec/launch.h"
#include "samples/program_run.h"

struct trial {
	char *const *command;
	const char *library; /* to preload, or NULL */
	bool needs_library;  /* without it the run is a failure */
	bool profile;
	uint32_t max_threads;
	enum streams streams;
	uint64_t timeout_ns;
	/* Told now and then of the most threads seen so far. */
	void (*on_tick)(void *context, uint32_t threads);
	void *context;
};

struct trial_result {
	struct ending ending;
	struct program_run run; /* its times, what the library saw, and any failure */
	bool was_cut_short;     /* by the lock or the timeout, so its status isn't the program's */
};

bool trial_run(const struct trial *, struct trial_result *, struct error *);
/* NULL if it ended well. */
const char *ending_in_words(const struct ending *, uint64_t timeout_ns);

#endif
