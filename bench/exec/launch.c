/*
 * Starts a command under a reaper process (reaper.c), and looks after its streams, signals and
 * timeout.
 */
#include "exec/launch.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/interrupt.h"

static const uint64_t LONGEST_WAIT_NS = 250 * NS_PER_MS;
static const int PASSED_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

static volatile sig_atomic_t running_child, was_continued;

static void
note_signal(int number)
{
	if (number == SIGCONT)
		was_continued = true;
}

/* A signal from the terminal has no sender's pid, and already reaches a child in our group. */
static void
pass_signal(int number, siginfo_t *info, void *unused)
{
	const int saved_errno = errno;
	const pid_t child = (pid_t)running_child;

	(void)unused;
	if (child > 0 && (info->si_pid != 0 || getpgid(child) != getpgrp()))
		kill(child, number);
	errno = saved_errno;
}

/*
 * Installs the handlers, blocks their signals, and returns the old mask. They are unblocked only
 * inside pselect(), so that none arrives between a check and the wait.
 */
static sigset_t
catch_signals(bool to_pass)
{
	const struct sigaction noting = {.sa_handler = note_signal,
				   .sa_flags = SA_RESTART | SA_NOCLDSTOP},
			       passing = {.sa_sigaction = pass_signal,
				   .sa_flags = SA_SIGINFO | SA_RESTART};
	struct sigaction before;
	sigset_t blocked, usual;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	sigaddset(&blocked, REAPER_KILL_SIGNAL);
	sigaction(SIGCHLD, &noting, NULL);
	sigaction(SIGCONT, &noting, NULL);
	for (size_t i = 0; i < COUNT_OF(PASSED_SIGNALS); i++) {
		sigaddset(&blocked, PASSED_SIGNALS[i]);
		sigaction(PASSED_SIGNALS[i], NULL, &before);
		if (to_pass && before.sa_handler != SIG_IGN)
			sigaction(PASSED_SIGNALS[i], &passing, NULL);
	}
	sigprocmask(SIG_BLOCK, &blocked, &usual);
	return usual;
}

/* The offset in our standard input if that is a file, which every run can reread; otherwise -1. */
static off_t
input_offset(void)
{
	struct stat input;

	return fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode) ?
	    lseek(STDIN_FILENO, 0, SEEK_CUR) :
	    -1;
}

bool
launch_input_is_piped(void)
{
	struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
	struct stat status;

	/* Wait a moment, since the pipe's writer may have only just started. */
	return fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) &&
	    poll(&input, 1, 20) > 0 && input.revents & POLLIN;
}

char *const *
in_a_shell(const char *script)
{
	char **const argv = (char **)keep(new_array(char *, 4));

	argv[0] = keep(string_copy("/bin/sh"));
	argv[1] = keep(string_copy("-c"));
	argv[2] = keep(string_copy(script));
	return argv;
}

static void
close_running(const struct running_command *running)
{
	while (running->reaper > 0 && waitpid(running->reaper, NULL, 0) < 0 && errno == EINTR)
		continue;
	close(running->reaper_pipe);
	for (size_t i = 0; i < OUTPUT_COUNT; i++)
		close(running->outputs[i]);
}

bool
launch_start(const struct launch *launch, struct running_command *running, struct error *error)
{
	*running = (struct running_command){.reaper_pipe = -1,
	    .outputs = {open_scratch_file(), open_scratch_file()},
	    .input_offset =
		launch->reads_input && launch->streams != STREAMS_PASSED ? input_offset() : -1};
	if (running->outputs[0] < 0 || running->outputs[1] < 0) {
		error_set(error, ERROR_ENVIRONMENT, "cannot write a file in %s: %s",
		    temporary_directory(), strerror(errno));
		close_running(running);
		return false;
	}
	fflush(NULL);
	was_continued = false;
	const sigset_t mask = catch_signals(launch->streams == STREAMS_PASSED);

	running->start_ns = clock_ns();
	reaper_start(launch, running, &mask);
	running_child = running->command;
	sigprocmask(SIG_SETMASK, &mask, NULL);
	if (running->command > 0)
		return true;
	const int cause = -running->command;

	close_running(running);
	error_set(error, cause == EAGAIN || cause == ENOMEM ? ERROR_ENVIRONMENT : ERROR_INPUT,
	    "cannot run %s: %s", launch->argv[0], strerror(cause));
	return false;
}

bool
launch_has_ended(const struct running_command *running)
{
	return poll(&(struct pollfd){.fd = running->reaper_pipe, .events = POLLIN}, 1, 0) > 0;
}

/* Returns whether the command timed out. */
static bool
await_end(const struct launch *launch, const struct running_command *running)
{
	const sigset_t usual = catch_signals(launch->streams == STREAMS_PASSED);
	const uint64_t deadline_ns =
	    launch->timeout_ns > 0 ? running->start_ns + launch->timeout_ns : UINT64_MAX;
	uint64_t tick_ns = launch->on_tick != NULL ? clock_ns() + launch->tick_ns : UINT64_MAX;
	sigset_t waiting = usual;
	bool timed_out = false;

	sigdelset(&waiting, SIGCHLD);
	while (!launch_has_ended(running)) {
		const uint64_t now_ns = clock_ns();
		const bool is_due = launch->on_tick != NULL && now_ns >= tick_ns;
		const uint64_t interval_ns = is_due ? launch->on_tick(launch->context) : 1;

		if (is_due)
			tick_ns = now_ns + interval_ns;
		timed_out = now_ns >= deadline_ns;
		if (timed_out || interval_ns == 0 || interrupt_signal() != 0) {
			kill(running->reaper, REAPER_KILL_SIGNAL);
			break;
		}
		const uint64_t wait_ns = MIN(MIN(tick_ns, deadline_ns) - now_ns, LONGEST_WAIT_NS);

		pselect(
		    0, NULL, NULL, NULL, &(struct timespec){.tv_nsec = (long)wait_ns}, &waiting);
	}
	sigprocmask(SIG_SETMASK, &usual, NULL);
	return timed_out;
}

static void
read_last_error_line(int messages, struct ending *ending)
{
	char tail[sizeof(ending->last_error_line)] = "";
	const off_t length = lseek(messages, 0, SEEK_END), most = sizeof(tail) - 1;

	if (pread(messages, tail, (size_t)most, MAX(length - most, 0)) <= 0)
		return;
	const char *const words = string_trim(tail), *const last = strrchr(words, '\n');

	snprintf(ending->last_error_line, sizeof(ending->last_error_line), "%s",
	    last != NULL ? last + 1 : words);
}

/* Looks for the metric in the captured streams, and passes them on if they are to be shown. */
static void
search_outputs(
    const struct launch *launch, const struct running_command *running, struct metric_match *match)
{
	char bytes[BUFSIZ];

	for (size_t i = 0; i < OUTPUT_COUNT; i++) {
		const int fd = running->outputs[i];
		const int shown =
		    i > 0 && launch->streams == STREAMS_SHOWN ? STDOUT_FILENO : STDERR_FILENO;

		lseek(fd, 0, SEEK_SET);
		for (ssize_t count; launch->streams != STREAMS_HIDDEN &&
		     (count = read(fd, bytes, sizeof(bytes))) > 0;)
			write_all(shown, bytes, (size_t)count);
		lseek(fd, 0, SEEK_SET);
		metric_search(launch->metric, fd, match);
	}
}

struct ending
launch_finish(const struct launch *launch, const struct running_command *running)
{
	const bool timed_out = await_end(launch, running);
	/* This is the result if the reaper itself was killed. */
	struct ending ending = {.status = SIGNAL_STATUS_BASE + SIGKILL, .signal = SIGKILL};

	while (read(running->reaper_pipe, &ending, sizeof(ending)) < 0 && errno == EINTR)
		continue;
	running_child = 0;
	ending.timed_out = timed_out;
	ending.suspended = was_continued;
	read_last_error_line(running->outputs[0], &ending);
	if (launch->metric != NULL)
		search_outputs(launch, running, &ending.match);
	if (running->input_offset >= 0)
		lseek(STDIN_FILENO, running->input_offset, SEEK_SET);
	close_running(running);
	return ending;
}

bool
launch_and_wait(const struct launch *launch, struct ending *ending, struct error *error)
{
	struct running_command running;

	if (!launch_start(launch, &running, error))
		return false;
	*ending = launch_finish(launch, &running);
	return true;
}

const char *
ending_in_words(const struct ending *ending, uint64_t timeout_ns)
{
	struct text words = {0};

	if (ending->timed_out)
		return string_kept("did not finish in %s", format_time(timeout_ns).chars);
	if (ending->signal != 0)
		text_add(&words, "was ended by signal %d (%s)", ending->signal,
		    strsignal(ending->signal));
	else if (ending->status != 0)
		text_add(&words, "exited with status %d", ending->status);
	if (words.length > 0 && ending->last_error_line[0] != '\0')
		text_add(&words, ", saying \"%s\"", ending->last_error_line);
	return keep(words.chars);
}
