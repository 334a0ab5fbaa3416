/*
 * Sets up the library in each process, including the child of a fork, and in each thread when it
 * first calls a hook.
 */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "exec/preload/internal.h"

/* Used if the library was preloaded without lockbench's environment variables. */
enum { FALLBACK_MAX_THREADS = 256 };

struct hooked_process this_process;
_Thread_local struct hooked_thread this_thread;

static pthread_once_t init_once = PTHREAD_ONCE_INIT;
static pthread_once_t fork_handler_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static _Atomic uint32_t live_threads, last_thread_id;

_Noreturn void
process_fail(const char *format, ...)
{
	static _Atomic bool is_ending;
	struct report *const report = this_process.report;
	char reason[sizeof(report->failure)], line[2 * sizeof(reason)];
	va_list arguments;

	/* A second thread must not end the process before the first has said why. */
	while (atomic_exchange(&is_ending, true))
		sched_yield();
	va_start(arguments, format);
	vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	if (!atomic_exchange(&report->is_failing, true)) {
		snprintf(report->failure, sizeof(report->failure), "%s", reason);
		report->has_failed = true;
	}
	if (report->magic != REPORT_MAGIC)
		syscall(SYS_write, STDERR_FILENO, line,
		    snprintf(line, sizeof(line), "lockbench: the lock %s\n", reason));
	_exit(EXIT_FAILURE);
}

/*
 * If a memory limit leaves no room for the profile, the process runs without one. This uses raw
 * system calls, since open(), read() and close() are cancellation points.
 */
static struct report *
map_report(const char *path)
{
	const long fd = path != NULL ?
	    syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK) :
	    -1;
	struct report head, *report = MAP_FAILED;
	size_t bytes = sizeof(struct profile_report);

	if (fd < 0)
		return NULL;
	if (syscall(SYS_pread64, fd, &head, sizeof(head), 0L) == sizeof(head) &&
	    head.magic == REPORT_MAGIC) {
		if (head.profiling)
			report = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, (int)fd, 0);
		this_process.profiling = report != MAP_FAILED;
		if (!this_process.profiling) {
			bytes = sizeof(head);
			report = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, (int)fd, 0);
		}
	}
	syscall(SYS_close, fd);
	if (report == MAP_FAILED)
		return NULL;
	madvise(report, bytes, MADV_DONTDUMP);
	if (report->profiling && !this_process.profiling)
		report->usage |= HAD_NO_ROOM_FOR_PROFILE;
	return report;
}

static void
register_process(void)
{
	this_process.number = ++this_process.report->processes;
	this_process.pid = getpid();
	if (this_process.profiling)
		profile_init();
}

static void
on_thread_exit(void *unused)
{
	(void)unused;
	this_thread.is_exiting = true;
	mutexes_thread_exit();
	stacks_thread_exit();
	live_threads--;
}

static void
initialise(void)
{
	static struct report private_report;
	const int saved_errno = errno;
	const char *const max_threads = getenv(MAX_THREADS_VARIABLE);
	struct report *const report = map_report(getenv(REPORT_VARIABLE));

	this_process.report = report != NULL ? report : &private_report;
	this_process.max_threads =
	    max_threads != NULL ? (uint32_t)strtoul(max_threads, NULL, 10) : FALLBACK_MAX_THREADS;
	if (pthread_key_create(&exit_key, on_thread_exit) != 0)
		process_fail("found no thread-specific key left");
	register_process();
	mutexes_init();
	errno = saved_errno;
}

/* Only the first call does anything. */
static void
process_init(void)
{
	pthread_once(&init_once, initialise);
}

void
thread_register(void)
{
	process_init();
	const uint32_t live = ++live_threads;
	uint32_t most = this_process.report->most_threads;

	while (most < live &&
	    !atomic_compare_exchange_weak(&this_process.report->most_threads, &most, live))
		continue;
	/* The counter may wrap, and 0 means that a thread has no id. */
	do
		this_thread.id = ++last_thread_id;
	while (this_thread.id == 0);
	mutexes_thread_init(live);
	/* This comes last: for a high key it calls malloc(), which may call our hooks. */
	pthread_setspecific(exit_key, &this_thread);
}

void
process_report_usage(enum usage_flag flag)
{
	process_init();
	this_process.report->usage |= flag;
	this_process.usage |= flag;
}

/* Only the forking thread exists in the child, but the others may still be in a lock's queue. */
static void
after_fork_in_child(void)
{
	const int saved_errno = errno;
	const bool has_id = this_thread.id != 0;
	const bool had_other_threads = last_thread_id > has_id;

	if (had_other_threads) {
		mutexes_reset_after_fork();
		conditions_reset_after_fork();
	}
	this_thread.kernel_id = 0;
	live_threads = has_id && !this_thread.is_exiting;
	register_process();
	errno = saved_errno;
}

static void
install_fork_handler(void)
{
	process_init();
	libc()->__register_atfork(NULL, NULL, after_fork_in_child, NULL);
}

static void __attribute__((constructor)) load(void)
{
	pthread_once(&fork_handler_once, install_fork_handler);
}

/*
 * pthread_atfork() calls this. The program's handlers may unlock mutexes in the child, so ours must
 * be registered first.
 */
EXPORTED int
__register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *module)
{
	load();
	return libc()->__register_atfork(prepare, parent, child, module);
}
