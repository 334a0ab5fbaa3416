/*
 * Cache coherence: which cores have each cache line, and how long it takes to get it.
 *
 * A line has one owner or many sharers, and each is a core. Requests queue at the line. Readers are
 * served in parallel and may overtake up to 2 writers, but they pass the directory one at a time. A
 * writer waits for the readers, and invalidates the sharers. The directory forwards one writer's
 * request at a time, so each costs a whole transfer, however long it has queued.
 *
 * A line has one directory, however many packages there are. But if a package has several clusters,
 * a cluster's requests merge at its shared cache, and are served together.
 *
 * On some CPUs, an atomic update of a line that other writers are queued for is made at the
 * directory (a far atomic), and the line stays there.
 *
 * On others, while cores take turns to read a line and then write it, a read takes ownership, which
 * saves the write a transfer. That is the migratory sharing of Cox and Fowler, ISCA 1993.
 */
#include <math.h>

#include "model/simulator.h"

/* A transfer's time varies by this share, as with the line's home. It keeps threads out of step. */
static const double JITTER = 0.3;

enum { WORD_BITS = 64 };
/* Without a limit, every reader would fetch the line again between any two queued writers. */
enum { MOST_WRITERS_OVERTAKEN = 2 };

/* Cores and clusters are numbered among those in use. */
struct sim_core {
	uint32_t number, cluster;
	uint32_t cpu; /* of one of its threads */
	/* The core's latest read, which an SMT sibling must wait for too. */
	const struct cache_line *fetching;
	double fetched_ns;
	struct line_request *queued; /* the core's latest request, while that is queued */
};

/* A line's state in one cluster. */
struct cluster_state {
	const struct sim_thread *sharer;   /* one whose core has the line, or will have */
	double free_ns;                    /* when its cache can take the next reader */
	struct line_request *first, *last; /* its queued requests, while more may join them */
};

struct cache_line {
	struct sim_event serve;
	uintptr_t address;
	uint32_t number;                 /* from 1, in order of first use */
	const struct sim_thread *writer; /* the last thread to write it */
	bool exclusive;                  /* its one sharer may write it */
	bool dirty;                      /* and has done so */
	bool migratory;                  /* its last writer had been its only reader */
	bool busy;      /* `serve` is scheduled, or the line is on its way to a writer */
	double free_ns; /* when the directory can take the next request */
	double home_ns; /* the distance to the directory, taken to be that of the last transfer */
	double released_ns; /* when those served so far are done with it */
	struct line_request *first, *last;
	struct line_request *first_reader, *last_reader; /* readers that overtake the writers */
	uint32_t queued_writers;
	struct sim_thread *pollers;
	struct cluster_state *clusters;
	struct line_use use;
	uint64_t sharers[]; /* a bit for each core */
};

static struct coherence {
	struct sim_core *cores;
	uint32_t core_count, cluster_count, sharer_words;
	bool clusters_merge;       /* a package has several */
	struct cache_line **table; /* a hash table, by address */
	size_t line_count, table_size;
	uint32_t numbered_count;
} coherence;

/* Numbers the items from 0, in the order in which they are first seen. */
static uint32_t
number_in_use(uint32_t *numbers, uint32_t item, uint32_t *count)
{
	if (numbers[item] == 0)
		numbers[item] = ++*count;
	return numbers[item] - 1;
}

void
coherence_begin(void)
{
	const struct model_machine *const machine = simulation.machine;
	uint32_t *const cores = new_for_simulation(uint32_t, machine->cpu_count);
	uint32_t *const clusters = new_for_simulation(uint32_t, machine->cpu_count);

	coherence = (struct coherence){
	    .cores = new_for_simulation(struct sim_core, simulation.thread_count),
	    .table = new_for_simulation(struct cache_line *, 1),
	    .table_size = 1};
	each_item (const struct cpu, cpu, machine->cpus, machine->cpu_count)
		if (cpu->package == machine->cpus->package &&
		    cpu->cluster != machine->cpus->cluster)
			coherence.clusters_merge = true;
	each_item (struct sim_thread, thread, simulation.threads, simulation.thread_count) {
		const struct cpu *const cpu = &machine->cpus[thread->cpu];
		const uint32_t core = number_in_use(cores, cpu->core, &coherence.core_count);

		thread->core = &coherence.cores[core];
		*thread->core = (struct sim_core){.number = core,
		    .cpu = thread->cpu,
		    .cluster = number_in_use(clusters, cpu->cluster, &coherence.cluster_count)};
	}
	coherence.sharer_words = (coherence.core_count + WORD_BITS - 1) / WORD_BITS;
}

static double
uniform(void)
{
	return (double)(random_next(&simulation.random) >> 11) * 0x1p-53;
}

double
cpu_latency_ns(uint32_t from, uint32_t to)
{
	return model_latency_ns(simulation.machine, from, to) * simulation.latency_scale;
}

static bool
has_copy(const struct cache_line *line, const struct sim_core *core)
{
	return line->sharers[core->number / WORD_BITS] >> core->number % WORD_BITS & 1;
}

static void
add_sharer(struct cache_line *line, const struct sim_thread *thread)
{
	const struct sim_core *const core = thread->core;

	line->sharers[core->number / WORD_BITS] |= UINT64_C(1) << core->number % WORD_BITS;
	if (line->clusters[core->cluster].sharer == NULL)
		line->clusters[core->cluster].sharer = thread;
}

/* Each poller is at a random point in its spin hint. */
static void
wake_pollers(struct cache_line *line, double from_ns)
{
	for (; line->pollers != NULL; line->pollers = line->pollers->next_poller)
		schedule_event(
		    from_ns + uniform() * simulation.costs.hint_ns, &line->pollers->resume);
}

/* Drops all copies. Returns the latency to the farthest, or 0 if no other core had one. */
static double
invalidate(struct cache_line *line, const struct sim_thread *thread)
{
	double farthest_ns = 0;

	for (size_t word = 0; word < coherence.sharer_words; word++) {
		for (uint64_t *bits = &line->sharers[word]; *bits != 0; *bits &= *bits - 1) {
			const struct sim_core *const core =
			    &coherence.cores[word * WORD_BITS + (size_t)__builtin_ctzll(*bits)];

			line->clusters[core->cluster].sharer = NULL;
			if (core != thread->core)
				farthest_ns =
				    fmax(farthest_ns, cpu_latency_ns(core->cpu, thread->cpu));
		}
	}
	line->exclusive = false;
	line->dirty = false;
	if (farthest_ns > 0)
		line->home_ns = farthest_ns;
	return farthest_ns;
}

/* A measured latency is that of a compare-and-swap, and so includes the instruction's own cost. */
static double
transfer_ns(double distance_ns)
{
	return fmax(distance_ns - simulation.costs.atomic_ns, distance_ns / 2);
}

static double
jittered_transfer_ns(double distance_ns)
{
	return transfer_ns(distance_ns) * (1 + JITTER * (2 * uniform() - 1));
}

/* When the line reaches the thread. A reader's request may travel while it waits for its turn. */
static double
arrival_ns(const struct line_request *request, double turn_ns, double distance_ns)
{
	const double travel_ns = jittered_transfer_ns(distance_ns);

	simulation.counts.transfers[request->traffic] += distance_ns > 0;
	return fmax(request->asked_ns + travel_ns,
	    turn_ns + (request->service == HANDED_OVER ? travel_ns : travel_ns / 2));
}

/* The latency to the last writer, or to the directory if the writer no longer has a copy. */
static double
distance_to_writer_ns(const struct cache_line *line, const struct sim_thread *thread)
{
	return has_copy(line, line->writer->core) ? cpu_latency_ns(line->writer->cpu, thread->cpu) :
						    line->home_ns;
}

/* The owner goes on using the line until the request reaches it. */
static double
earliest_turn_ns(const struct cache_line *line, const struct line_request *request)
{
	const double travel_ns = transfer_ns(distance_to_writer_ns(line, request->thread));
	const double reached_ns = request->asked_ns + (line->exclusive ? travel_ns / 2 : 0);

	return request->to_write ? fmax(reached_ns, line->released_ns) : reached_ns;
}

/* A reader gets its copy from its own cluster if it can. */
static double
distance_to_copy_ns(const struct cache_line *line, const struct sim_thread *thread)
{
	const struct sim_thread *const sharer = line->clusters[thread->core->cluster].sharer;

	return sharer != NULL ? cpu_latency_ns(sharer->cpu, thread->cpu) :
				distance_to_writer_ns(line, thread);
}

static void
add_reader(struct cache_line *line, const struct sim_thread *thread)
{
	line->exclusive = false;
	line->dirty = false;
	line->migratory = false;
	add_sharer(line, thread);
}

/* Returns when the reader has its copy. */
static double
share(struct cache_line *line, const struct line_request *request)
{
	struct cluster_state *const cluster = &line->clusters[request->thread->core->cluster];
	const bool nearby = cluster->sharer != NULL;
	const double distance_ns = distance_to_copy_ns(line, request->thread);
	const double directory_ns = simulation.costs.directory_ns;
	double turn_ns = fmax(simulation.now_ns, cluster->free_ns);

	if (!nearby || !coherence.clusters_merge) {
		turn_ns = fmax(turn_ns, line->free_ns);
		line->free_ns = turn_ns + directory_ns;
	}
	const double done_ns = arrival_ns(request, turn_ns, distance_ns);
	struct sim_core *const core = request->thread->core;

	cluster->free_ns = nearby ? turn_ns + directory_ns : done_ns;
	/* The directory has nothing to hand out until the owner has given the line up. */
	if (line->exclusive)
		line->free_ns = done_ns;
	line->released_ns = fmax(line->released_ns, done_ns);
	add_reader(line, request->thread);
	core->fetching = line;
	core->fetched_ns = done_ns;
	return done_ns;
}

/* Returns when the line reaches its new owner. */
static double
hand_over(struct cache_line *line, const struct line_request *request)
{
	const struct sim_core *const core = request->thread->core;
	/* A store may ask for its line as it enters the store buffer, so its turn may be past. */
	const double turn_ns = fmax(request->asked_ns, line->released_ns);
	uint32_t copies = 0;

	for (size_t word = 0; word < coherence.sharer_words; word++)
		copies += (uint32_t)__builtin_popcountll(line->sharers[word]);
	if (!line->exclusive && simulation.costs.owns_early)
		line->migratory = copies == 2 && has_copy(line, core) && core != line->writer->core;
	const double distance_ns = copies == 0 ? line->home_ns : invalidate(line, request->thread);
	const double done_ns = fmax(arrival_ns(request, turn_ns, distance_ns), simulation.now_ns);

	wake_pollers(line, done_ns);
	return done_ns;
}

/*
 * A far atomic. Copies are recalled first; without any, updates follow each other as in one core.
 * Returns when the update is made.
 */
static double
update_at_home(struct cache_line *line, struct line_request *request)
{
	const double recall_ns = jittered_transfer_ns(invalidate(line, request->thread)) / 2;

	request->reply_ns = jittered_transfer_ns(line->home_ns) / 2;
	const double done_ns =
	    fmax(request->asked_ns + request->reply_ns, simulation.now_ns) + recall_ns;

	simulation.counts.transfers[request->traffic]++;
	line->migratory = false;
	wake_pollers(line, done_ns);
	return done_ns;
}

static void
dequeue(struct cache_line *line, const struct line_request *request)
{
	struct sim_core *const core = request->thread->core;
	struct cluster_state *const cluster = &line->clusters[request->thread->core->cluster];

	if (request == line->first)
		line->first = request->next;
	else
		line->first_reader = request->next;
	line->queued_writers -= request->to_write;
	if (core->queued == request)
		core->queued = NULL;
	if (cluster->first == request) {
		cluster->first = NULL;
		cluster->last = NULL;
	}
}

static enum line_service
service_for(const struct cache_line *line, const struct line_request *request, bool hits)
{
	if (hits)
		return FETCHED_BY_SIBLING;
	if (request->is_update && line->queued_writers > 0 && simulation.costs.far_atomics)
		return UPDATED_AT_HOME;
	return request->to_write || (line->dirty && line->migratory) ? HANDED_OVER : SHARED;
}

/* Grants queued requests until one of them makes the line busy. */
static void
serve(void *owner)
{
	struct cache_line *const line = owner;

	line->busy = false;
	while (!line->busy && (line->first_reader != NULL || line->first != NULL)) {
		struct line_request *const request =
		    line->first_reader != NULL ? line->first_reader : line->first;
		const double hit_ns = line_hit_ns(line, request->thread, request->to_write);
		const double turn_ns = earliest_turn_ns(line, request);

		if (turn_ns > simulation.now_ns) {
			line->busy = true;
			schedule_event(turn_ns, &line->serve);
			return;
		}
		dequeue(line, request);
		request->service = service_for(line, request, hit_ns >= 0);
		request->reply_ns = fmax(hit_ns, 0);
		line->busy = request->service != SHARED;
		double granted_ns = simulation.now_ns;

		if (request->service == SHARED)
			granted_ns = share(line, request);
		else if (request->service == HANDED_OVER)
			granted_ns = hand_over(line, request);
		else if (request->service == UPDATED_AT_HOME)
			granted_ns = update_at_home(line, request);
		schedule_event(granted_ns, &request->granted);
	}
}

/*
 * A request goes right behind one from its own core or cluster, since a cache asks for a line only
 * once. A buffered store can't join its core's: the line is gone before the store is due.
 */
static void
enqueue(struct cache_line *line, struct line_request *request)
{
	struct sim_core *const core = request->thread->core;
	struct cluster_state *const cluster = &line->clusters[request->thread->core->cluster];
	struct line_request *ahead = line->first != NULL ? line->last : NULL;
	const bool is_store = request->to_write && !request->is_update;

	if (!is_store && core->queued != NULL && core->queued->line == line) {
		ahead = core->queued;
	} else if (cluster->last != NULL) {
		ahead = cluster->last;
	} else if (coherence.clusters_merge) {
		cluster->first = request;
		cluster->last = request;
	}
	struct line_request **const link = ahead != NULL ? &ahead->next : &line->first;

	request->next = *link;
	*link = request;
	if (!is_store)
		core->queued = request;
	if (cluster->last == ahead && ahead != NULL)
		cluster->last = request;
	if (request->next == NULL)
		line->last = request;
}

void
line_request(struct cache_line *line, struct line_request *request)
{
	request->line = line;
	request->next = NULL;
	line->queued_writers += request->to_write;
	if (request->to_write || line->queued_writers > MOST_WRITERS_OVERTAKEN) {
		enqueue(line, request);
	} else {
		if (line->first_reader == NULL)
			line->first_reader = request;
		else
			line->last_reader->next = request;
		line->last_reader = request;
	}
	if (!line->busy)
		serve(line);
}

static void
take_ownership(struct cache_line *line, const struct sim_thread *thread)
{
	add_sharer(line, thread);
	line->exclusive = true;
	line->writer = thread;
}

double
line_hit_ns(struct cache_line *line, const struct sim_thread *thread, bool to_write)
{
	const struct sim_core *const core = thread->core;

	/* Main memory isn't modelled: a line starts in the first cache that asks for it. */
	if (line->writer == NULL)
		take_ownership(line, thread);
	if (!has_copy(line, core) || (to_write && !line->exclusive))
		return -1;
	if (!line->exclusive)
		return core->fetching == line ? fmax(core->fetched_ns - simulation.now_ns, 0) : 0;
	return cpu_latency_ns(line->writer->cpu, thread->cpu);
}

void
line_written(struct cache_line *line, const struct sim_thread *thread)
{
	line->writer = thread;
	line->dirty = true;
	wake_pollers(line, simulation.now_ns);
}

double
line_received(const struct line_request *request)
{
	struct cache_line *const line = request->line;
	const double now_ns = simulation.now_ns;

	if (request->service == SHARED)
		return 0;
	if (request->service == HANDED_OVER) {
		take_ownership(line, request->thread);
		line->released_ns = now_ns - simulation.costs.keep_ns * log(1 - uniform());
	} else if (request->service == UPDATED_AT_HOME) {
		line->released_ns = now_ns + simulation.costs.atomic_ns;
	}
	schedule_event(
	    request->service == FETCHED_BY_SIBLING ? now_ns : line->released_ns, &line->serve);
	return request->reply_ns;
}

void
line_poll(struct cache_line *line, struct sim_thread *thread)
{
	thread->next_poller = line->pollers;
	line->pollers = thread;
}

double
line_prefetch_ns(struct cache_line *line, const struct sim_thread *thread, bool to_write)
{
	const double hit_ns = line_hit_ns(line, thread, to_write);
	double distance_ns;

	if (hit_ns >= 0)
		return hit_ns / simulation.costs.misses_in_flight;
	if (line->busy)
		return -1;
	if (to_write) {
		distance_ns = invalidate(line, thread);
		take_ownership(line, thread);
		line_written(line, thread);
	} else {
		distance_ns = distance_to_copy_ns(line, thread);
		add_reader(line, thread);
	}
	simulation.counts.transfers[DATA_TRAFFIC] += distance_ns > 0;
	return transfer_ns(distance_ns) / simulation.costs.misses_in_flight;
}

static struct cache_line **
slot_for(uintptr_t address)
{
	const size_t mask = coherence.table_size - 1;
	size_t at = (size_t)((uint64_t)address * 0x9e3779b97f4a7c15U >> 32) & mask;

	while (coherence.table[at] != NULL && coherence.table[at]->address != address)
		at = (at + 1) & mask;
	return &coherence.table[at];
}

static void
grow_table(void)
{
	struct cache_line **const old = coherence.table;
	const size_t old_size = coherence.table_size;

	coherence.table_size *= 4;
	coherence.table = new_for_simulation(struct cache_line *, coherence.table_size);
	for (size_t i = 0; i < old_size; i++)
		if (old[i] != NULL)
			*slot_for(old[i]->address) = old[i];
}

static struct cache_line *
find_or_add(const volatile void *address)
{
	const uintptr_t key = (uintptr_t)address / MODEL_LINE_BYTES;
	struct cache_line *line = *slot_for(key);

	if (line != NULL)
		return line;
	coherence.line_count++;
	if (2 * coherence.line_count > coherence.table_size)
		grow_table();
	line = arena_keep(&simulation.arena,
	    alloc_zeroed(1, sizeof(*line) + coherence.sharer_words * sizeof(uint64_t)));
	*line = (struct cache_line){.serve = {serve, line},
	    .address = key,
	    .clusters = new_for_simulation(struct cluster_state, coherence.cluster_count)};
	*slot_for(key) = line;
	return line;
}

struct cache_line *
line_at(const volatile void *address)
{
	struct cache_line *const line = find_or_add(address);

	if (line->number == 0)
		line->number = ++coherence.numbered_count;
	return line;
}

struct line_use *
line_use_at(const volatile void *address)
{
	return &find_or_add(address)->use;
}

uint64_t
model_identity(const volatile void *address)
{
	return (uint64_t)line_at(address)->number * MODEL_LINE_BYTES +
	    (uintptr_t)address % MODEL_LINE_BYTES;
}
