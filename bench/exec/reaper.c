/*
 * The reaper is a process between lockbench and a command. It starts and times the command, and
 * adopts its orphans, so that it can kill them all, even if lockbench itself is killed.
 */
#include "exec/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "measure/host/processes.h"
#include "measure/host/system.h"

/* A large process takes a while to exit. */
static const uint64_t EXIT_TIMEOUT_NS = 10 * NS_PER_S;

static volatile sig_atomic_t parent;

/* A command in its own process group can be killed as a whole, but can't read the terminal. */
static bool
has_own_group(const struct launch *launch)
{
	return launch->streams != STREAMS_PASSED ||
	    (launch->timeout_ns > 0 && !isatty(STDIN_FILENO));
}

static void
redirect(const struct launch *launch, const struct running_command *running)
{
	const enum streams streams = launch->streams;
	const bool is_captured = launch->metric != NULL;

	if (streams == STREAMS_PASSED)
		return;
	const int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (running->input_offset < 0)
		dup2(null, STDIN_FILENO);
	if (is_captured)
		dup2(running->outputs[1], STDOUT_FILENO);
	else if (streams != STREAMS_SHOWN)
		dup2(streams == STREAMS_HIDDEN ? null : STDERR_FILENO, STDOUT_FILENO);
	if (is_captured || streams == STREAMS_HIDDEN)
		dup2(running->outputs[0], STDERR_FILENO);
}

static bool
open_pipe(int ends[2])
{
	return pipe(ends) == 0 && fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 &&
	    fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
}

static _Noreturn void
exec_command(const struct launch *launch, const struct running_command *running,
    const sigset_t *mask, int errno_pipe)
{
	if (has_own_group(launch))
		setpgid(0, 0);
	system_end_with_parent();
	redirect(launch, running);
	for (char *const *setting = launch->environment; setting != NULL && *setting != NULL;
	     setting++)
		putenv(*setting);
	signal(SIGXFSZ, SIG_DFL);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(launch->argv[0], launch->argv);
	const int cause = errno;

	write_all(errno_pipe, (const char *)&cause, sizeof(cause));
	_exit(EXIT_FAILURE);
}

/* Returns the command's pid, or a negated errno. */
static pid_t
start_command(
    const struct launch *launch, const struct running_command *running, const sigset_t *mask)
{
	int errno_pipe[2], cause = 0;
	const pid_t child = open_pipe(errno_pipe) ? fork() : -1;

	if (child == 0)
		exec_command(launch, running, mask, errno_pipe[1]);
	if (child < 0)
		return -errno;
	close(errno_pipe[1]);
	return read(errno_pipe[0], &cause, sizeof(cause)) > 0 ? -cause : child;
}

static void
forward(int number)
{
	const int saved_errno = errno;

	if (getppid() == (pid_t)parent)
		kill((pid_t)parent, number);
	errno = saved_errno;
}

/* A signal that the command sends to its parent is meant for lockbench. */
static void
forward_signals(void)
{
	static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCONT};
	const struct sigaction forwarding = {.sa_handler = forward, .sa_flags = SA_RESTART};
	sigset_t all;

	sigemptyset(&all);
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		sigaction(numbers[i], &forwarding, NULL);
		sigaddset(&all, numbers[i]);
	}
	sigprocmask(SIG_UNBLOCK, &all, NULL);
}

static void
record_times(struct ending *ending, uint64_t start_ns)
{
	struct rusage usage;

	ending->real_ns = clock_ns() - start_ns;
	getrusage(RUSAGE_CHILDREN, &usage);
	ending->user_ns = timeval_ns(usage.ru_utime);
	ending->system_ns = timeval_ns(usage.ru_stime);
}

/* Reaps the children that have exited. Returns false if there is no child left. */
static bool
reap(const struct running_command *running, struct ending *ending)
{
	int status;
	pid_t child;

	while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
		if (child != running->command || ending->real_ns > 0)
			continue;
		record_times(ending, running->start_ns);
		ending->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
		ending->status =
		    WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + ending->signal : WEXITSTATUS(status);
	}
	return child == 0;
}

/*
 * Returns whether any process was left to kill. Without /proc, it can find only the command's
 * process group.
 */
static bool
kill_all(const struct launch *launch, const struct running_command *running, struct ending *ending)
{
	const uint64_t deadline_ns = clock_ns() + EXIT_TIMEOUT_NS;
	struct process_tree tree = {.root = getpid()};
	const bool had_group = has_own_group(launch) && kill(-running->command, SIGKILL) == 0;
	bool had_children = false;

	if (ending->real_ns == 0)
		kill(running->command, SIGKILL);
	while (reap(running, ending) && clock_ns() < deadline_ns) {
		had_children = true;
		process_tree_signal(&tree, SIGKILL);
		nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
	}
	process_tree_free(&tree);
	return had_group || had_children;
}

static struct ending
await_command(const struct launch *launch, const struct running_command *running)
{
	struct ending ending = {0};
	sigset_t events;
	int event = getppid() == (pid_t)parent ? SIGCHLD : REAPER_KILL_SIGNAL;

	/* Leave lockbench's process group, so that a signal to that group spares the reaper. */
	setpgid(0, 0);
	forward_signals();
	sigemptyset(&events);
	sigaddset(&events, SIGCHLD);
	sigaddset(&events, REAPER_KILL_SIGNAL);
	while (event != REAPER_KILL_SIGNAL && reap(running, &ending) &&
	    (ending.real_ns == 0 || (launch->orphans == AWAIT_ORPHANS && ending.status == 0)))
		sigwait(&events, &event);
	if (event == REAPER_KILL_SIGNAL || launch->orphans != LEAVE_ORPHANS)
		ending.left_processes = kill_all(launch, running, &ending) &&
		    event != REAPER_KILL_SIGNAL && ending.status == 0;
	if (ending.real_ns == 0) {
		ending.signal = SIGKILL;
		ending.status = SIGNAL_STATUS_BASE + SIGKILL;
	}
	if (launch->orphans == AWAIT_ORPHANS || ending.real_ns == 0)
		record_times(&ending, running->start_ns);
	return ending;
}

static _Noreturn void
reaper_main(const struct launch *launch, struct running_command running, const sigset_t *mask,
    int reaper_pipe)
{
	sigset_t all;

	/* Block signals until await_command() is ready to forward them. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	system_become_reaper(REAPER_KILL_SIGNAL);
	running.start_ns = clock_ns();
	running.command = start_command(launch, &running, mask);
	write_all(reaper_pipe, (const char *)&running.command, sizeof(running.command));
	if (running.command > 0) {
		const struct ending ending = await_command(launch, &running);

		write_all(reaper_pipe, (const char *)&ending, sizeof(ending));
	}
	_exit(EXIT_SUCCESS);
}

void
reaper_start(const struct launch *launch, struct running_command *running, const sigset_t *mask)
{
	int ends[2] = {-1, -1};

	parent = getpid();
	running->reaper = open_pipe(ends) ? fork() : -1;
	if (running->reaper == 0)
		reaper_main(launch, *running, mask, ends[1]);
	running->command = -errno;
	running->reaper_pipe = ends[0];
	close(ends[1]);
	if (running->reaper > 0 &&
	    read(ends[0], &running->command, sizeof(running->command)) != sizeof(running->command))
		running->command = -EAGAIN;
}
