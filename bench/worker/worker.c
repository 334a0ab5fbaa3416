#include "worker/worker.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "machine/facts.h"
#include "machine/system.h"
#include "units/catalogue.h"
#include "worker/sampler.h"
#include "worker/simulation.h"
#include "worker/stress.h"

static void *
watch_lifeline(void *unused)
{
	char byte;

	(void)unused;
	while (read(LIFELINE_FD, &byte, 1) < 0 && errno == EINTR)
		continue;
	_exit(EXIT_FAILURE);
}

static bool
prepare_process(struct error *error)
{
	const struct rlimit no_core = {0};
	pthread_t watcher;

	/* Ctrl-C reaches the whole group. The driver decides what it means. */
	signal(SIGINT, SIG_IGN);
	watch_for_suspension();
	/* A lock that crashes is a result, and should leave no core file behind. */
	setrlimit(RLIMIT_CORE, &no_core);
	system_allow_more_files();

	const int cause = pthread_create(&watcher, NULL, watch_lifeline, NULL);
	return cause == 0 || fail_environment(error, "cannot start a thread: %s", strerror(cause));
}

static json_t *
receive(FILE *channel)
{
	char *line = NULL;
	size_t capacity = 0;
	json_t *const message =
	    getline(&line, &capacity, channel) > 0 ? json_loads(line, 0, NULL) : NULL;

	free(line);
	if (message == NULL)
		_exit(EXIT_SUCCESS);
	return message;
}

static void
send_answer(json_t *answer)
{
	if (!json_write_line(CHANNEL_FD, answer) || json_flag(answer, "last"))
		_exit(EXIT_SUCCESS);
	json_decref(answer);
}

static bool
load_modules(const json_t *paths, struct error *error)
{
	for (size_t i = 0; i < json_array_size(paths); i++)
		if (!catalogue_load(json_string_value(json_array_get(paths, i)), error))
			return false;
	return true;
}

static json_t *
name_list(struct strings names)
{
	json_t *const list = json_texts(&names);

	strings_free(&names);
	return list;
}

struct worker {
	FILE *channel;
	const struct model_machine *model; /* NULL for real threads */
	uint32_t *cpus;
	struct topology topology;
	struct team team;
};

static bool
greet(struct worker *worker, struct error *error)
{
	json_t *const greeting = receive(worker->channel);
	const json_t *const numbers = json_object_get(greeting, "cpus");
	const size_t cpu_count = json_array_size(numbers);
	uint32_t *const cpus = worker->cpus = new_array(uint32_t, cpu_count);

	for (size_t i = 0; i < cpu_count; i++)
		cpus[i] = (uint32_t)json_integer_value(json_array_get(numbers, i));
	const bool ok = prepare_process(error) &&
	    load_modules(json_object_get(greeting, "modules"), error) &&
	    (worker->model != NULL ||
		(topology_load(&worker->topology, NULL, error) &&
		    team_start(&worker->team, &worker->topology,
			(uint32_t)json_count(greeting, "threads"), cpus, cpu_count, error)));

	if (ok)
		send_answer(json_pack("{sisbsososo}", "protocol", PROTOCOL_VERSION, "pinned",
		    worker->model != NULL || worker->team.pinned, "build", build_facts(), "locks",
		    name_list(catalogue_names(ROLE_LOCK)), "workloads",
		    name_list(catalogue_names(ROLE_WORKLOAD))));
	json_decref(greeting);
	return ok;
}

static json_t *
serve_trial(struct team *team, const json_t *message, struct error *error)
{
	const struct unit_copy *const unit = catalogue_find(
	    (struct unit_key){UNIT_LOCK, json_text_or(message, "lock", ""), NULL}, 0, error);

	if (unit == NULL)
		return NULL;
	const struct stress stress = {
	    .lock = unit->lock,
	    .trial = (enum trial)json_count(message, "trial"),
	    .threads = (uint32_t)json_count(message, "threads"),
	    .duration_ns = json_count(message, "duration_ns"),
	    .on_progress = report_progress,
	};
	const struct stress_result result = stress_lock(team, &stress);

	return json_pack("{ss*sI}", "failure", result.failure, "turns", (json_int_t)result.turns);
}

static bool
serve_request(struct worker *worker, struct error *error)
{
	json_t *const message = receive(worker->channel);
	struct request request;
	json_t *answer = NULL;

	if (json_object_get(message, "trial") != NULL)
		answer = serve_trial(&worker->team, message, error);
	else if (request_decode(&request, message, error))
		answer = worker->model != NULL ?
		    simulate_sample(worker->model, worker->cpus, &request, error) :
		    take_sample(&worker->team, &request, error);
	if (answer == NULL)
		return false;
	send_answer(answer);
	json_decref(message);
	return true;
}

_Noreturn void
worker_main(const struct model_machine *model)
{
	static struct worker worker;
	struct error error;

	worker.model = model;
	if ((worker.channel = fdopen(CHANNEL_FD, "r")) == NULL)
		_exit(EXIT_FAILURE);
	if (greet(&worker, &error))
		while (serve_request(&worker, &error))
			continue;
	send_answer(json_pack(
	    "{sosb}", "error", json_text(error.message), "input", error.kind == ERROR_INPUT));
	_exit(EXIT_FAILURE);
}
