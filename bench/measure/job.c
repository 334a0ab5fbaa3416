/* Sets up one sample and takes each of its threads to the timed loop and back: see run_thread(). */
#include "measure/job.h"

#include <math.h>
#include <sched.h>
#include <sys/param.h>

#include "base/clock.h"

/* Data is placed at random within this many pages. Threads get fewer, as there may be thousands. */
enum { SHARED_SPREAD_PAGES = 24, OWN_SPREAD_PAGES = 2 };

struct probe_role {
	enum { NOT_PROBING, LEADING, FOLLOWING } side;
	uint32_t pair;
};

static uint32_t
cpus_in_use(const struct request *request)
{
	return MIN(request->threads, request->cpu_count);
}

/* A pair has one thread from each half of the placement, so it spans the longest paths in use. */
static struct probe_role
probe_role(const struct job *job, uint32_t thread)
{
	const uint32_t cpus = cpus_in_use(&job->request);

	for (uint32_t pair = 0; pair < job->probe_pairs; pair++) {
		const uint32_t leader = pair * (cpus / 2) / job->probe_pairs;

		if (thread == leader || thread == cpus - 1 - leader)
			return (struct probe_role){thread == leader ? LEADING : FOLLOWING, pair};
	}
	return (struct probe_role){NOT_PROBING, 0};
}

static void
take_probe(struct job *job, struct probe_role role, enum probe_moment moment)
{
	struct probe *const probe = &job->thread_pool->probes[role.pair];

	if (role.side == LEADING)
		job->probes_ns[moment][role.pair] = probe_lead(probe);
	else
		probe_follow(probe);
}

/* Threads wake each other along a binary tree. Those that probe are already awake. */
static void
wake_children(struct job *job, uint32_t thread)
{
	for (uint32_t child = 2 * thread + 1; child <= 2 * thread + 2; child++)
		if (child < job->request.threads && probe_role(job, child).side == NOT_PROBING)
			event_post(&job->thread_pool->members[child].wake);
}

/* Under a lock that excludes nobody, shared data would be corrupted, so each thread has a copy. */
static bool
has_private_data(const struct job *job)
{
	return (job->lock->traits & LB_NO_EXCLUSION) && !job->request.takes_no_lock;
}

static void
begin_setup(const struct job *job, struct work_setup *setup, uint64_t stream, size_t spread_pages)
{
	setup->threads = has_private_data(job) ? 1 : job->request.threads;
	setup->params = job->params;
	setup->page_lock_type = job->page_lock;
	setup->lines =
	    job->request.scenario.lines != NOT_SET ? (uint32_t)job->request.scenario.lines : 0;
	setup->lock_type = job->lock;
	setup->pool.random = random_stream(job->request.seed, stream);
	setup->pool.spread_bytes = spread_pages * system_page_bytes();
	pool_select(&setup->pool);
}

/* A delay is a calibrated count of spins, or under a virtual clock the time itself. */
static uint32_t
spins_for(const struct job *job, uint64_t ns)
{
	return job->backend->virtual_clock == NULL ? pace_calibrate(ns) : (uint32_t)ns;
}

static uint64_t
read_pct_of(const struct scenario *scenario, uint32_t thread)
{
	if (scenario->writers != NOT_SET)
		return thread < scenario->writers ? 0 : MIX_PERIOD;
	return scenario_has_readers(scenario) ? scenario->read_pct : 0;
}

/* Sets which operations of each thread read. Call before any starts, since others read this. */
static void
assign_reads(const struct job *job)
{
	const struct scenario *const scenario = &job->request.scenario;
	struct random random = random_stream(job->request.seed, UINT32_MAX);

	for (uint32_t i = 0; i < job->request.threads; i++) {
		struct thread_state *const thread_state = job->window.thread_states[i];
		const uint64_t read_pct = read_pct_of(scenario, i);

		thread_state->has_readers = scenario_has_readers(scenario);
		thread_state->mix = (struct mix){
		    MIX_PERIOD - (int32_t)read_pct, (int32_t)random_below(&random, MIX_PERIOD)};
	}
}

static struct instrument *
new_instrument(struct job *job, struct thread_state *thread_state, struct random *random)
{
	const struct request *const request = &job->request;
	const struct scenario *const scenario = &request->scenario;
	struct instrument *const instrument = pool_alloc(sizeof(*instrument), ISOLATION_BYTES);

	instrument->kind = request->instrument;
	instrument->witness = &job->witness;
	instrument->virtual_clock = job->backend->virtual_clock;
	instrument->tried = true;
	if (scenario_has_rate(scenario) && request->instrument == INSTRUMENT_LATENCY)
		instrument->arrivals = (struct arrivals){
		    .mean_gap_ns = (double)NS_PER_S * request->threads / (double)scenario->rate,
		    .sleeps = request->threads > request->cpu_count,
		    .random = {random_next(random)},
		    .thread_state = thread_state,
		    .window = &job->window,
		};
	if (scenario_has_stalls(scenario))
		instrument->stalls = (struct stalls){.length_ns = scenario->stall_ns,
		    .every = (uint32_t)scenario->stall_every,
		    .random = {random_next(random)}};
	return instrument;
}

bool
job_set_up_thread(struct job *job, uint32_t thread, uint32_t node)
{
	struct thread_state *const thread_state = job->window.thread_states[thread];
	struct work_setup *const setup = &job->threads[thread].setup;

	set_up_begins();
	begin_setup(job, setup, thread + 1, OWN_SPREAD_PAGES);
	setup->thread = thread;
	setup->node = node;
	struct work_shared *const shared =
	    job->shared != NULL ? job->shared : job->loop->new_shared(setup);

	thread_state->own = shared != NULL ? job->loop->new_own(shared, setup) : NULL;
	thread_state->pace = (struct pace){
	    .hold_spins = spins_for(job, job->request.scenario.hold_ns),
	    .think_spins = spins_for(job, job->request.scenario.think_ns),
	    .random = {random_next(&setup->pool.random)},
	};
	if (job->instruments != NULL) {
		job->instruments[thread] = new_instrument(job, thread_state, &setup->pool.random);
		thread_state->instrument = job->instruments[thread];
	}
	pool_select(NULL);
	set_up_ends();
	return thread_state->own != NULL;
}

/*
 * The time for which the thread wanted a CPU and had none. Sleeping in the lock doesn't count, and
 * nor does a stall that was asked for, or waking from it.
 */
static double
lost_ns(const struct job *job, uint64_t elapsed_ns, struct thread_usage before,
    struct thread_usage after, struct stalls stalls)
{
	const double off_cpu_ns =
	    fmax((double)elapsed_ns - (double)(after.cpu_ns - before.cpu_ns), 0);
	const bool slept = after.knows_switches ?
	    after.sleeps != before.sleeps :
	    (job->lock->traits | job->page_lock->traits) & LB_SLEEPS;

	if (!slept && stalls.count == 0)
		return off_cpu_ns;
	if (!before.knows_queue || !after.knows_queue)
		return NAN;
	const double queued_ns = (double)(after.queued_ns - before.queued_ns);

	return fmin(off_cpu_ns, fmax(queued_ns - (double)stalls.waking_ns, 0));
}

/* Runs the timed loop (loop.c), and notes what the kernel did to this thread meanwhile. */
static void
run_loop(struct job *job, struct thread_state *thread_state, struct job_thread *own)
{
	const bool counting = job->request.instrument == INSTRUMENT_COUNTERS;
	const struct counters counters =
	    counting ? counters_start() : (struct counters){{-1, -1, -1}};
	const struct thread_usage before = system_thread_usage();
	const uint64_t start_ns = clock_ns();

	if (job->instruments != NULL)
		instrument_begin(thread_state->instrument);
	window_arrive(&job->window, thread_state);
	job->loop->run(thread_state);
	own->elapsed_ns = clock_ns() - start_ns;
	if (job->instruments != NULL)
		instrument_end(thread_state->instrument);
	counters_stop(counters, own->counters);

	const struct thread_usage after = system_thread_usage();
	own->lost_ns = lost_ns(job, own->elapsed_ns, before, after,
	    job->instruments != NULL ? thread_state->instrument->stalls : (struct stalls){0});
	own->switches = after.knows_switches ? (double)(after.switches - before.switches) : NAN;
	own->hold_ns = pace_measure_ns(thread_state->pace.hold_spins);
	own->think_ns = pace_measure_ns(thread_state->pace.think_spins);
}

/* False if its set-up failed; or if any thread's did, where threads wait for each other. */
static bool
set_up_with_others(struct job *job, uint32_t thread)
{
	const bool ok = job_set_up_thread(job, thread, job->thread_pool->members[thread].node);

	if (!ok)
		window_close(&job->window);
	if (!job->loop->workload.has_stop)
		return ok;
	atomic_fetch_add(&job->set_up, 1);
	await_at_least(&job->set_up, job->request.threads);
	/* Only a failure closes the window before every thread has arrived in the loop. */
	return !atomic_load(&job->window.closed);
}

/* A thread's whole part in a sample: probe, wake others, set up, run the loop, and probe again. */
static void
run_thread(void *context, uint32_t thread)
{
	struct job *const job = context;
	struct thread_pool *const thread_pool = job->thread_pool;
	const uint32_t threads = job->request.threads;
	const struct probe_role role = probe_role(job, thread);

	/* The thread that woke us shares this CPU. Let it go to sleep before the timing starts. */
	if (thread == 0)
		sched_yield();
	if (role.side != NOT_PROBING) {
		take_probe(job, role, PROBE_BEFORE);
		atomic_fetch_add(&job->probed, 1);
		await_at_least(&job->probed, 2 * (uint64_t)job->probe_pairs);
	}
	wake_children(job, thread);
	if (set_up_with_others(job, thread))
		run_loop(job, thread_pool->thread_states[thread], &job->threads[thread]);
	atomic_fetch_add(&job->stopped, 1);
	if (role.side != NOT_PROBING) {
		await_at_least(&job->stopped, threads);
		take_probe(job, role, PROBE_AFTER);
	}
	if (atomic_fetch_add(&job->finished, 1) + 1 == threads)
		event_post(&thread_pool->done);
}

const struct lock_kind *
job_lock_kinds(const struct job *job)
{
	return has_private_data(job) ? job->threads[0].setup.kinds : job->setup.kinds;
}

bool
job_makes_no_lock(const struct job *job)
{
	return job->setup.made_count == 0 && job->threads[0].setup.made_count == 0;
}

static const struct lock_type *
find_lock(const struct job *job, const char *name, struct error *error)
{
	const struct unit_copy *const unit =
	    catalogue_find((struct unit_key){job->backend->lock_unit, name, NULL}, 0, error);

	return unit != NULL ? unit->lock : NULL;
}

/* Arrivals and stalls are made by instrument.c, so that the plain loop needs no code for them. */
static bool
scenario_needs_instrument(const struct scenario *scenario)
{
	return scenario_has_rate(scenario) || scenario_has_stalls(scenario);
}

struct unit_key
timed_loop_key(
    const struct workload_type *workload, const struct scenario *scenario, const char *lock)
{
	if (scenario_needs_instrument(scenario))
		return (struct unit_key){UNIT_WORKLOAD, NULL, scenario->workload};
	if (workload->by_pointer)
		return (struct unit_key){UNIT_POINTER, NULL, scenario->workload};
	return (struct unit_key){
	    scenario->linkage == LINKAGE_CALL ? UNIT_CALL : UNIT_INLINE, lock, scenario->workload};
}

/* All uses of one lock go through one copy, since its header may keep state of its own. */
static bool
find_units(struct job *job, bool instrumented, struct error *error)
{
	const struct request *const request = &job->request;
	const struct scenario *const scenario = &request->scenario;
	const struct unit_key instrumented_key = {
	    job->backend->workload_unit, NULL, scenario->workload};
	const struct unit_copy *const described = catalogue_find(instrumented_key, 0, error);

	if (described == NULL)
		return false;
	const struct unit_key key = instrumented ?
	    instrumented_key :
	    timed_loop_key(&described->loop->workload, scenario, request->lock);
	const struct unit_copy *const unit = catalogue_find(key, request->code_offset, error);

	if (unit == NULL)
		return false;
	job->lock = key.lock == NULL ? find_lock(job, request->lock, error) : unit->lock;
	if (job->lock == NULL)
		return false;
	const char *const page_lock = scenario_param(scenario, PAGE_LOCK_PARAM);

	job->page_lock = page_lock == NULL || string_equal(page_lock, request->lock) ?
	    job->lock :
	    find_lock(job, page_lock, error);
	job->loop = unit->loop;
	job->code_offset = unit_code_offset(unit);
	job->code_offset_count = instrumented ? 0 : catalogue_code_offset_count(key);
	return job->page_lock != NULL &&
	    params_resolve(&job->loop->workload, scenario, job->params, error);
}

bool
job_prepare(
    struct job *job, struct worker *worker, const struct request *request, struct error *error)
{
	const bool instrumented = worker->backend->virtual_clock != NULL ||
	    request->instrument > INSTRUMENT_COUNTERS ||
	    scenario_needs_instrument(&request->scenario);

	*job = (struct job){
	    .request = *request,
	    .backend = worker->backend,
	    .thread_pool = &worker->thread_pool,
	    .threads =
		alloc_aligned_zeroed(ISOLATION_BYTES, request->threads * sizeof(struct job_thread)),
	    .instruments = instrumented ? new_array(struct instrument *, request->threads) : NULL,
	    .witness.mutex = PTHREAD_MUTEX_INITIALIZER,
	    /* Between threads that aren't pinned, a probe would time a different path each time. */
	    .probe_pairs =
		worker->thread_pool.pinned ? MIN(cpus_in_use(request) / 2, MAX_PROBE_PAIRS) : 0,
	};
	/* An open loop's timed samples record their waits. */
	if (scenario_has_rate(&request->scenario) && request->instrument == INSTRUMENT_NONE)
		job->request.instrument = INSTRUMENT_LATENCY;
	return find_units(job, instrumented, error);
}

bool
job_set_up(struct job *job, struct thread_state *const *thread_states)
{
	job->witness.kinds = job_lock_kinds(job);
	window_init(&job->window, thread_states, job->request.threads, job->request.times);
	assign_reads(job);
	begin_setup(job, &job->setup, 0, SHARED_SPREAD_PAGES);
	if (has_private_data(job))
		return true;
	set_up_begins();
	job->shared = job->loop->new_shared(&job->setup);
	set_up_ends();
	return job->shared != NULL;
}

bool
job_start(struct job *job)
{
	const struct request *const request = &job->request;
	struct thread_pool *const thread_pool = job->thread_pool;

	if (!job_set_up(job, thread_pool->thread_states))
		return false;
	thread_pool->work = run_thread;
	thread_pool->context = job;
	/* Wake thread 0 last, since it takes over this CPU. */
	for (uint32_t thread = request->threads; thread-- > 0;)
		if (thread == 0 || probe_role(job, thread).side != NOT_PROBING)
			event_post(&thread_pool->members[thread].wake);
	return true;
}

void
job_free(struct job *job)
{
	set_up_begins();
	for (uint32_t i = 0; i < job->request.threads; i++)
		work_destroy_locks(&job->threads[i].setup);
	work_undo(&job->setup);
	for (uint32_t i = 0; i < job->request.threads; i++)
		work_undo(&job->threads[i].setup);
	set_up_ends();
	window_free(&job->window);
	free(job->instruments);
	free(job->threads);
}
