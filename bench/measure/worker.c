/* A worker's main loop, and its end of the channel to the driver. */
#include "measure/worker.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "measure/host/facts.h"
#include "measure/host/system.h"

static const struct request_handler *handlers;
static FILE *channel;
/* Keeps a report of progress from coming in the middle of the sample's answer, or after it. */
static pthread_mutex_t channel_mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint threads_setting_up;

void
worker_set_handlers(const struct request_handler *list)
{
	handlers = list;
}

static void
write_answer(const struct answer *answer)
{
	if (!record_write(CHANNEL_FD, &ANSWER_RECORD, answer) || answer->last)
		_exit(EXIT_SUCCESS);
}

void
answer_send(const struct answer *answer)
{
	pthread_mutex_lock(&channel_mutex);
	write_answer(answer);
	pthread_mutex_unlock(&channel_mutex);
}

static void
send_progress(bool only_if_setting_up)
{
	struct answer answer = answer_new();

	pthread_mutex_lock(&channel_mutex);
	answer.progress = true;
	answer.setting_up = atomic_load(&threads_setting_up) > 0;
	if (answer.setting_up || !only_if_setting_up)
		write_answer(&answer);
	pthread_mutex_unlock(&channel_mutex);
}

void
report_progress(void)
{
	send_progress(false);
}

void
set_up_begins(void)
{
	atomic_fetch_add(&threads_setting_up, 1);
}

void
set_up_ends(void)
{
	atomic_fetch_sub(&threads_setting_up, 1);
}

/* Answers the driver's questions about set-up, and ends the process once the driver is gone. */
static void *
watch_control_pipe(void *unused)
{
	(void)unused;
	for (;;) {
		char byte;
		const ssize_t count = read(CONTROL_FD, &byte, 1);

		if (count == 0 || (count < 0 && errno != EINTR))
			_exit(EXIT_FAILURE);
		send_progress(true);
	}
	return NULL;
}

static bool
prepare_process(struct error *error)
{
	const struct rlimit no_core = {0};
	pthread_t watcher;

	/* Ctrl-C reaches the whole process group. The driver decides what it means. */
	signal(SIGINT, SIG_IGN);
	/* A lock that crashes is a result, and should leave no core file behind. */
	setrlimit(RLIMIT_CORE, &no_core);
	system_allow_more_files();

	const int cause = pthread_create(&watcher, NULL, watch_control_pipe, NULL);
	return cause == 0 || fail_environment(error, "cannot start a thread: %s", strerror(cause));
}

static const char *
receive_line(struct worker *worker)
{
	char *line = NULL;
	size_t capacity = 0;

	if (getline(&line, &capacity, channel) <= 0)
		_exit(EXIT_SUCCESS);
	return arena_keep(&worker->arena, line);
}

static bool
serve_greeting(struct worker *worker, struct answer *answer, struct error *error)
{
	static struct build_facts build;
	const struct backend *const backend = worker->backend;
	struct greeting greeting;

	if (!message_read(
		&GREETING_RECORD, &greeting, receive_line(worker), &worker->arena, error) ||
	    !prepare_process(error))
		return false;
	for (size_t i = 0; i < greeting.modules.count; i++)
		if (!catalogue_load(greeting.modules.items[i], error))
			return false;
	worker->cpu_count = greeting.cpus.count;
	worker->cpus = new_array(uint32_t, greeting.cpus.count);
	for (size_t i = 0; i < greeting.cpus.count; i++)
		worker->cpus[i] = (uint32_t)greeting.cpus.items[i];
	if (backend->start_threads != NULL &&
	    !backend->start_threads(worker, greeting.threads, error))
		return false;
	build = build_facts();
	answer->protocol = PROTOCOL_VERSION;
	answer->reports_set_up = true;
	/* Simulated threads are always pinned. */
	answer->pinned = backend->start_threads == NULL || worker->thread_pool.pinned;
	answer->self = (struct side_record){NULL, &build, catalogue_names(ROLE_LOCK),
	    catalogue_names(ROLE_WORKLOAD), RESULTS_VERSION};
	return true;
}

static bool
serve_request(struct worker *worker, struct answer *answer, struct error *error)
{
	const char *const line = receive_line(worker);
	struct arena *const arena = &worker->arena;
	struct request request;

	for (size_t i = 0; handlers != NULL && handlers[i].type != NULL; i++) {
		void *const message = arena_keep(arena, new_array(char, handlers[i].type->size));

		if (message_read(handlers[i].type, message, line, arena, error))
			return handlers[i].serve(worker, message, answer, error);
	}
	return message_read(&REQUEST_RECORD, &request, line, arena, error) &&
	    worker->backend->serve(worker, &request, answer, error);
}

static void *
serve_driver(void *argument)
{
	struct worker *const worker = argument;
	struct answer answer = answer_new();
	struct error error;

	channel = fdopen(CHANNEL_FD, "r");
	if (channel == NULL)
		_exit(EXIT_FAILURE);
	bool ok = serve_greeting(worker, &answer, &error);

	while (ok) {
		answer_send(&answer);
		answer = answer_new();
		arena_free(&worker->arena);
		ok = serve_request(worker, &answer, &error);
	}
	answer.error = error.message;
	answer.input = error.kind == ERROR_INPUT;
	answer.last = true;
	answer_send(&answer);
	_exit(EXIT_FAILURE);
}

_Noreturn void
worker_main(const struct backend *backend)
{
	static struct worker worker;
	pthread_t thread;

	worker.backend = backend;
	/*
	 * A forked copy inherits the driver's heap, whose state varies from run to run. A new
	 * thread gets a new heap, so a lock's own allocations fall on the same cache lines each
	 * time.
	 */
	if (backend->machine != NULL && pthread_create(&thread, NULL, serve_driver, &worker) == 0)
		pthread_join(thread, NULL);
	serve_driver(&worker);
	_exit(EXIT_FAILURE);
}
