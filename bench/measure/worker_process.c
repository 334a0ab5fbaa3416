/* Forks a worker, exchanges messages with it, and diagnoses a crash or a hang. */
#include "measure/worker_process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "measure/host/system.h"
#include "measure/worker.h"

enum { EXEC_FAILED = 127 };
static const uint64_t START_TIMEOUT_NS = 10 * NS_PER_S, START_NS_PER_THREAD = 20 * NS_PER_MS;
static const uint64_t LONGEST_SET_UP_NS = 120 * NS_PER_S;
static const uint64_t WORKER_WAIT_NS = WORKER_WAIT_MS * NS_PER_MS;

static _Noreturn void
become_worker(const struct worker_process *worker, int channel, int control)
{
	const char *const program = string_or(worker->other_program, worker->sweep->own_program);
	/* Move both to high numbers first, in case either has the number that the other needs. */
	const int high_channel = fcntl(channel, F_DUPFD_CLOEXEC, CONTROL_FD + 1);
	const int high_control = fcntl(control, F_DUPFD_CLOEXEC, CONTROL_FD + 1);

	dup2(high_channel, CHANNEL_FD);
	dup2(high_control, CONTROL_FD);
	const int dev_null = open("/dev/null", O_RDWR | O_CLOEXEC);
	dup2(dev_null, STDIN_FILENO);
	if (worker->muted)
		dup2(dev_null, STDERR_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	if (worker->sweep->backend->machine != NULL)
		worker_main(worker->sweep->backend);
	system_reserve_thread_storage();
	if (strchr(program, '/') != NULL)
		execl(program, "lockbench", WORKER_COMMAND, (char *)NULL);
	else
		execlp(program, "lockbench", WORKER_COMMAND, (char *)NULL);
	/* Under an emulator the kernel may not be able to run us. A forked copy will do. */
	if (errno == ENOEXEC && worker->other_program == NULL)
		worker_main(worker->sweep->backend);
	_exit(EXEC_FAILED);
}

static bool
spawn(struct worker_process *worker, struct error *error)
{
	int channel[2], control[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, channel) != 0 || pipe(control) != 0)
		return fail_environment(error, "cannot connect to a worker: %s", strerror(errno));
	worker->channel = channel[0];
	worker->control = control[1];
	fcntl(worker->channel, F_SETFD, FD_CLOEXEC);
	fcntl(worker->control, F_SETFD, FD_CLOEXEC);
	/* If our parent left SIGCHLD ignored, we couldn't learn how the worker ended. */
	signal(SIGCHLD, SIG_DFL);
	const pid_t pid = fork();
	if (pid < 0)
		return fail_environment(error, "cannot start a worker: %s", strerror(errno));
	if (pid == 0) {
		close(worker->channel);
		close(worker->control);
		become_worker(worker, channel[1], control[0]);
	}
	worker->pid = pid;
	close(channel[1]);
	close(control[0]);
	return true;
}

int
worker_stop(struct worker_process *worker)
{
	int status = 0;

	if (worker->pid == 0)
		return 0;
	kill(worker->pid, SIGKILL);
	while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
		continue;
	close(worker->channel);
	close(worker->control);
	free(text_take(&worker->unread));
	worker->pid = 0;
	return status;
}

void
worker_free(struct worker_process *worker)
{
	worker_stop(worker);
	arena_free(&worker->arena);
}

void
write_to_worker(int fd, const char *text)
{
	void (*const on_broken_pipe)(int) = signal(SIGPIPE, SIG_IGN);

	(void)write_all(fd, text, strlen(text));
	signal(SIGPIPE, on_broken_pipe);
}

bool
worker_has_unread_answer(const struct worker_process *worker)
{
	return worker->unread.chars != NULL && strchr(worker->unread.chars, '\n') != NULL;
}

static enum read_result
read_answer(struct worker_process *worker, uint64_t expected_ns, uint64_t timeout_ns)
{
	struct text *const unread = &worker->unread;
	struct error ignored;

	while (!worker_has_unread_answer(worker)) {
		const enum read_result result = await_worker(worker, expected_ns, timeout_ns);

		if (result != READ_OK)
			return result;
		if (read_into_text(worker->channel, unread) <= 0)
			return READ_EOF;
	}
	char *const end = strchr(unread->chars, '\n');

	*end = '\0';
	arena_free(&worker->arena);
	const bool understood =
	    message_read(&ANSWER_RECORD, &worker->answer, unread->chars, &worker->arena, &ignored);

	unread->length -= (size_t)(end + 1 - unread->chars);
	memmove(unread->chars, end + 1, unread->length + 1);
	return understood ? READ_OK : READ_GARBLED;
}

/* The signals that faulty code causes. Any other was sent from outside. */
static bool
is_fault(int number)
{
	return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
	    number == SIGABRT || number == SIGTRAP || number == SIGSYS;
}

/* The signal that has stopped the worker, or 0. */
static int
stopping_signal(const struct worker_process *worker)
{
	siginfo_t stop = {0};

	waitid(P_PID, (id_t)worker->pid, &stop, WSTOPPED | WNOHANG);
	return stop.si_pid != 0 ? stop.si_status : 0;
}

/* Ends a worker that gave no answer, and makes an answer that says why. */
static struct answer
diagnose(struct worker_process *worker, enum read_result result)
{
	const int stop = result == READ_HUNG ? stopping_signal(worker) : 0;
	const int status = worker_stop(worker);
	const int number = result == READ_EOF && WIFSIGNALED(status) ? WTERMSIG(status) : stop;
	struct answer answer = answer_new();

	if (number != 0 && !is_fault(number))
		answer.error = string_kept(
		    "the worker got signal %d (%s) from outside, which is no fault of a lock%s",
		    number, strsignal(number),
		    number == SIGKILL ? "; if nobody sent it, memory may have run out" : "");
	else if (result == READ_STARVED)
		answer.error =
		    "the worker's threads got almost no CPU time for 2 minutes, which is no "
		    "fault of a lock; stop other programs, or choose other CPUs";
	else if (result == READ_SET_UP_TOO_LONG)
		answer.failure = "did not finish setting up in 2 minutes";
	else if (number != 0)
		answer.failure = string_kept("crashed (%s)", strsignal(number));
	else if (result == READ_EOF)
		answer.failure = string_kept("crashed (exit status %d)", WEXITSTATUS(status));
	else
		answer.failure = result == READ_HUNG ? "hung" : "crashed (its answer was garbled)";
	return answer;
}

void
worker_send(struct worker_process *worker, const struct record_type *type, const void *request)
{
	char *const line = record_line(type, request);

	write_to_worker(worker->channel, line);
	free(line);
	worker->is_awaited = true;
	worker->last_message_ns = clock_ns();
	worker->set_up_ns = 0;
}

/* False once the set-up has taken too long. A gap between reports may be a suspension. */
static bool
note_progress(struct worker_process *worker)
{
	const uint64_t now_ns = clock_ns();

	if (worker->answer.setting_up)
		worker->set_up_ns += MIN(now_ns - worker->last_message_ns, 4 * WORKER_WAIT_NS);
	worker->last_message_ns = now_ns;
	if (worker->answer.setting_up && worker->set_up_ns >= WORKER_WAIT_NS &&
	    worker->on_set_up != NULL)
		worker->on_set_up(worker->context);
	return worker->set_up_ns < LONGEST_SET_UP_NS;
}

bool
worker_receive(
    struct worker_process *worker, uint64_t expected_ns, uint64_t timeout_ns, struct error *error)
{
	struct answer *const answer = &worker->answer;
	enum read_result result = read_answer(worker, expected_ns, timeout_ns);

	if (result == READ_OK && answer->progress && !note_progress(worker))
		result = READ_SET_UP_TOO_LONG;
	worker->is_awaited = result == READ_OK && answer->progress &&
	    (worker->on_share == NULL || !(answer->share > 0) ||
		worker->on_share(worker->context, answer->share));
	if (result != READ_OK)
		*answer = diagnose(worker, result);
	else if (answer->last)
		worker_stop(worker);
	if (answer->error != NULL)
		error_set(
		    error, answer->input ? ERROR_INPUT : ERROR_ENVIRONMENT, "%s", answer->error);
	return uninterrupted(error) && answer->error == NULL;
}

bool
worker_ask(struct worker_process *worker, const struct record_type *type, const void *request,
    uint64_t expected_ns, uint64_t timeout_ns, struct error *error)
{
	worker_send(worker, type, request);
	bool ok = worker_receive(worker, expected_ns, timeout_ns, error);

	while (ok && worker->is_awaited)
		ok = worker_receive(
		    worker, worker->answer.setting_up ? expected_ns : 0, timeout_ns, error);
	return ok;
}

bool
worker_start(
    struct worker_process *worker, uint32_t threads, struct numbers cpus, struct error *error)
{
	const struct sweep *const sweep = worker->sweep;
	const struct greeting greeting = {PROTOCOL_VERSION, threads, cpus,
	    worker->other_program == NULL ? sweep->compiler.modules : (struct strings){0}};

	worker->cpu_count =
	    cpus.count > 0 ? MIN(threads, sweep->placement.count) : system_allowed_cpu_count();
	worker->reports_set_up = false;
	if (!spawn(worker, error) ||
	    !worker_ask(worker, &GREETING_RECORD, &greeting, threads * START_NS_PER_THREAD,
		START_TIMEOUT_NS, error))
		return false;
	worker->pinned = worker->answer.pinned;
	worker->reports_set_up = worker->answer.reports_set_up;
	return worker->answer.protocol == PROTOCOL_VERSION ||
	    fail_environment(error, "the worker %s %s as it started",
		string_or(worker->other_program, sweep->own_program),
		string_or(worker->answer.failure, "spoke another protocol"));
}
