/* Starts a command, waits for it, and times it. */
#ifndef EXEC_LAUNCH_H
#define EXEC_LAUNCH_H

#include <signal.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/text.h"
#include "exec/metric.h"

/* What becomes of the processes that outlive the command. */
enum orphan_policy { LEAVE_ORPHANS, KILL_ORPHANS, AWAIT_ORPHANS };

/* How a command ended, and how long it took. */
struct ending {
	int status; /* as a shell would give it */
	int signal; /* or 0 */
	bool timed_out, left_processes;
	bool suspended; /* lockbench was stopped meanwhile, so the times are wrong */
	uint64_t real_ns, user_ns, system_ns;
	char last_error_line[200]; /* of its standard error, if that was hidden */
	struct metric_match match;
};

/* What happens to the command's standard output and error. */
enum streams {
	STREAMS_HIDDEN,
	STREAMS_SHOWN,
	STREAMS_SHOWN_ON_STDERR,
	STREAMS_PASSED, /* it also gets our standard input, and our signals */
};

struct launch {
	char *const *argv;
	char *const *environment; /* "NAME=value", added to ours; ends with NULL, or is NULL */
	enum streams streams;
	bool reads_input; /* it reads our standard input, if that is a file */
	enum orphan_policy orphans;
	uint64_t timeout_ns; /* 0 for none */
	/*
	 * If set, this is called after `tick_ns`, and returns the time until its next call.
	 * Returning 0 kills the command.
	 */
	uint64_t (*on_tick)(void *context);
	uint64_t tick_ns;
	void *context;
	const struct metric_pattern *metric; /* to look for in its output, or NULL */
};

enum { OUTPUT_COUNT = 2 };

struct running_command {
	pid_t reaper, command;
	uint64_t start_ns;
	off_t input_offset;
	int reaper_pipe;           /* brings the command's pid, and then its struct ending */
	int outputs[OUTPUT_COUNT]; /* scratch files for standard error and output */
};

/* The argument vector for `sh -c SCRIPT`. It is never freed. */
char *const *in_a_shell(const char *script);
/* Whether standard input has data that only one run could read. */
bool launch_input_is_piped(void);
/* If this succeeds, the caller must call launch_finish(). */
bool launch_start(const struct launch *, struct running_command *, struct error *);
bool launch_has_ended(const struct running_command *);
/* Waits for the command, and kills it at its timeout or on an interrupt. */
struct ending launch_finish(const struct launch *, const struct running_command *);
bool launch_and_wait(const struct launch *, struct ending *, struct error *);
/* Such as "exited with status 1", or NULL if the command succeeded. */
const char *ending_in_words(const struct ending *, uint64_t timeout_ns);

/* reaper.c, for launch.c */

/* Tells the reaper to kill the command and all of its descendants. Block it before the fork. */
enum { REAPER_KILL_SIGNAL = SIGALRM };

/*
 * Forks the reaper, which starts the command with this signal mask. Sets `reaper`, `reaper_pipe`
 * and `command`, which is a negated errno if the command could not be started.
 */
void reaper_start(const struct launch *, struct running_command *, const sigset_t *mask);

#endif
