/*
 * Measures this machine for the model: its core-to-core latencies, by the ping-pong of the
 * published matrices, and the costs of an atomic, a futex and fstat.
 */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/statistics.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "measure/probe.h"
#include "model/model.h"
#include "support/sleeping.h"

enum { ROUND_TRIPS = 32 };
static const double STEADY_RATIO = 1.3;

struct ping_pong {
	struct {
		alignas(ISOLATION_BYTES) _Atomic uint32_t turn;
	} lines[PROBE_LINES];
	alignas(ISOLATION_BYTES) _Atomic uint64_t ready;
	atomic_bool pinning_failed;
	const struct topology *topology;
};

struct ping_pong_side {
	struct ping_pong *test;
	uint32_t side, cpu;
	double one_way_ns[PROBE_LINES];
};

/* Uses only compare-and-swap, so that a turn is one transfer of the cache line. */
static void
take_turn(_Atomic uint32_t *turn, uint32_t side)
{
	for (uint32_t mine = side; !atomic_compare_exchange_strong(turn, &mine, !side); mine = side)
		continue;
}

static void *
run_side(void *argument)
{
	struct ping_pong_side *const self = argument;
	struct ping_pong *const test = self->test;

	if (!topology_pin(test->topology, self->cpu))
		test->pinning_failed = true;
	atomic_fetch_add(&test->ready, 1);
	await_at_least(&test->ready, 2);
	for (int i = 0; i < PROBE_LINES && !test->pinning_failed; i++) {
		/* The first round trip is a warm-up. */
		take_turn(&test->lines[i].turn, self->side);
		take_turn(&test->lines[i].turn, self->side);
		const uint64_t start_ns = clock_ns();

		for (int trip = 0; trip < ROUND_TRIPS; trip++)
			take_turn(&test->lines[i].turn, self->side);
		self->one_way_ns[i] = (double)(clock_ns() - start_ns) / (2 * ROUND_TRIPS);
	}
	return NULL;
}

static bool
time_pair(const struct topology *topology, uint32_t a, uint32_t b, double *ns, struct error *error)
{
	struct ping_pong test = {.topology = topology};
	struct ping_pong_side first = {&test, 0, a, {0}};
	struct ping_pong_side second = {&test, 1, b, {0}};
	pthread_t other;
	const int cause = pthread_create(&other, NULL, run_side, &second);

	if (cause != 0)
		return fail_environment(error, "cannot start a thread: %s", strerror(cause));
	run_side(&first);
	pthread_join(other, NULL);
	*ns = describe(first.one_way_ns, PROBE_LINES).median;
	if (test.pinning_failed)
		return fail_environment(
		    error, "cannot pin threads to CPUs %" PRIu32 " and %" PRIu32, a, b);
	return uninterrupted(error);
}

bool
host_latencies_measure(struct host_latencies *job, struct error *error)
{
	const uint32_t count = job->topology->cpu_count;

	if (count < 2 || count > LARGEST_MATRIX || !job->topology->can_pin)
		return fail_environment(error,
		    "a matrix needs 2 to %d CPUs to which threads can be pinned", LARGEST_MATRIX);
	const size_t pairs = (size_t)count * (count - 1) / 2;
	double *const readings = keep(new_array(double, pairs *PING_PONG_PASSES));
	uint32_t *const numbers = keep(new_array(uint32_t, count));
	double *at;

	for (uint32_t number = 0, found = 0; found < count; number++)
		if (topology_find(job->topology, number) != NULL)
			numbers[found++] = number;
	/* A pair's passes lie apart in time, so that one disturbance spoils only one. */
	for (uint32_t pass = 0; pass < PING_PONG_PASSES; pass++) {
		at = readings + pass;
		for (uint32_t i = 1; i < count; i++) {
			for (uint32_t j = 0; j < i; j++, at += PING_PONG_PASSES)
				if (!time_pair(job->topology, numbers[i], numbers[j], at, error))
					return false;
			job->on_progress(
			    job->progress, pass, (double)i * (i + 1) / 2 / (double)pairs);
		}
	}
	job->matrix = matrix_new(count);
	at = readings;
	for (uint32_t i = 1; i < count; i++) {
		for (uint32_t j = 0; j < i; j++, at += PING_PONG_PASSES) {
			const float median_ns = (float)describe(at, PING_PONG_PASSES).median;

			*matrix_at(&job->matrix, i, j) = median_ns;
			*matrix_at(&job->matrix, j, i) = median_ns;
			/* describe() has sorted them. The two extremes may be outliers. */
			job->unsteady_pairs += at[PING_PONG_PASSES - 2] > STEADY_RATIO * at[1];
		}
	}
	return true;
}

enum { READINGS = 101, REPEATS = 200 };
/* The sleeper is surely asleep after this, and a lock's waiter would sleep about as long. */
static const uint64_t SLEEP_NS = 200 * NS_PER_US;

enum timed_op { UPDATE, WAKE_NOBODY, FSTAT };

struct wake_test {
	alignas(ISOLATION_BYTES) LB_ATOMIC(uint32_t) futex_word;
	alignas(ISOLATION_BYTES) _Atomic uint64_t sleeps;
	uint64_t woke_ns[READINGS];
	const struct topology *topology;
};

static double
time_op_ns(enum timed_op op, int file)
{
	LB_ATOMIC(uint32_t) word = 0;
	double each_ns[READINGS];
	struct stat status;

	for (size_t reading = 0; reading < READINGS; reading++) {
		const uint64_t start_ns = clock_ns();

		for (uint32_t i = 0; i < REPEATS; i++) {
			if (op == UPDATE)
				(void)lb_exchange(&word, i, LB_ACQ_REL);
			else if (op == WAKE_NOBODY)
				lb_wake_one(&word);
			else
				(void)fstat(file, &status);
		}
		each_ns[reading] = (double)(clock_ns() - start_ns) / REPEATS;
	}
	return describe(each_ns, READINGS).median;
}

static void *
run_sleeper(void *argument)
{
	struct wake_test *const test = argument;
	const struct topology *const topology = test->topology;

	topology_pin(topology, topology->cpus[topology->cpu_count - 1].number);
	for (uint32_t reading = 0; reading < READINGS; reading++) {
		test->sleeps++;
		while (lb_load(&test->futex_word, LB_ACQUIRE) == reading)
			lb_sleep_while(&test->futex_word, reading);
		test->woke_ns[reading] = clock_ns();
	}
	return NULL;
}

static void
add_cost(struct text *description, const char *name, double ns)
{
	if (ns > 0)
		text_add(description, "%s: %.*f\n", name, ns < 100 ? 2 : 0, fmin(ns, MOST_COST_NS));
}

static bool
time_waking(struct text *description, const struct topology *topology, struct error *error)
{
	struct wake_test test = {.topology = topology};
	double wake_ns[READINGS], resume_ns[READINGS];
	uint64_t wake_called_ns[READINGS];
	pthread_t sleeper;
	const int cause = pthread_create(&sleeper, NULL, run_sleeper, &test);

	if (cause != 0)
		return fail_environment(error, "cannot start a thread: %s", strerror(cause));
	for (uint32_t reading = 0; reading < READINGS; reading++) {
		await_at_least(&test.sleeps, reading + 1);
		const uint64_t until_ns = clock_ns() + SLEEP_NS;

		do
			wake_called_ns[reading] = clock_ns();
		while (wake_called_ns[reading] < until_ns);
		lb_store(&test.futex_word, reading + 1, LB_RELEASE);
		lb_wake_one(&test.futex_word);
		wake_ns[reading] = (double)(clock_ns() - wake_called_ns[reading]);
	}
	pthread_join(sleeper, NULL);
	for (size_t reading = 0; reading < READINGS; reading++)
		resume_ns[reading] = (double)(test.woke_ns[reading] - wake_called_ns[reading]);
	const double syscall_ns = time_op_ns(WAKE_NOBODY, -1);

	add_cost(description, "syscall_ns", syscall_ns);
	add_cost(description, "wake_ns", fmax(describe(wake_ns, READINGS).median - syscall_ns, 1));
	add_cost(description, "resume_ns",
	    fmax(describe(resume_ns, READINGS).median - syscall_ns / 2, 1));
	return true;
}

bool
host_costs_measure(
    struct text *description, const struct topology *topology, double hint_ns, struct error *error)
{
	const int file = open_scratch_file();

	if (file < 0)
		return fail_environment(
		    error, "cannot make a file in %s: %s", temporary_directory(), strerror(errno));
	topology_pin(topology, topology->cpus->number);
	add_cost(description, "atomic_ns", time_op_ns(UPDATE, -1));
	add_cost(description, "hint_ns", hint_ns);
	text_add(
	    description, "fstat: %.0fns\n", fmin(ceil(time_op_ns(FSTAT, file)), MOST_LATENCY_NS));
	close(file);
	return !LB_HAS_FUTEX || time_waking(description, topology, error);
}
