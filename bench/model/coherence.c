#include "model/coherence.h"

#include <math.h>

#include "base/alloc.h"

/* A line's home moves its latency by up to this much. It also keeps threads out of step. */
static const double JITTER = 0.3;

enum { WORD_BITS = 64, NOBODY = -1 };
/* Without a limit, all readers would come back between any two writers of a crowd. */
enum { MOST_WRITERS_OVERTAKEN = 2 };

/* Cores and clusters are numbered among those in use. */
struct station {
	uint32_t cpu, core, cluster;
	/* Of its core's latest read, which a sibling waits for too. */
	const struct line *fetching;
	double fetched_ns;
	struct claim *queued; /* its core's latest claim, while that waits in a line's queue */
};

/* One cluster's part in a line. */
struct branch {
	int32_t sharer;             /* a thread whose core has the line, or will have */
	double free_ns;             /* when its cache can take the next reader */
	struct claim *first, *last; /* of those queued, while more may join them */
};

struct line {
	struct action serve;
	struct coherence *coherence;
	uintptr_t address;
	uint32_t number;
	int32_t writer;  /* the last thread to write it */
	bool exclusive;  /* its one sharer may write it */
	bool dirty;      /* and has done so */
	bool migratory;  /* its last writer had been its only reader */
	bool busy;       /* `serve` is on the agenda, or a writer has the line coming */
	double free_ns;  /* when the directory can take the next request */
	double home_ns;  /* stands for the distance to the directory: that of its last move */
	double quiet_ns; /* when those served so far are done with it */
	struct claim *first, *last;
	struct claim *first_reader, *last_reader; /* those that overtake */
	uint32_t queued_writers;
	struct watcher *watchers;
	struct branch *branches;
	struct line_use use;
	uint64_t sharers[]; /* a bit for each core */
};

static uint32_t
number_in_use(uint32_t *numbers, uint32_t item, uint32_t *count)
{
	if (numbers[item] == 0)
		numbers[item] = ++*count;
	return numbers[item] - 1;
}

static bool
package_has_several_clusters(const struct model_machine *machine)
{
	each_item (const struct model_cpu, cpu, machine->cpus, machine->cpu_count)
		if (cpu->cpu.package == machine->cpus->cpu.package &&
		    cpu->cluster != machine->cpus->cluster)
			return true;
	return false;
}

void
coherence_init(struct coherence *coherence, const struct model_machine *machine,
    struct agenda *agenda, const uint32_t *cpus, uint32_t threads, struct random random)
{
	uint32_t *const cores = new_array(uint32_t, machine->cpu_count);
	uint32_t *const clusters = new_array(uint32_t, machine->cpu_count);

	*coherence = (struct coherence){.machine = machine,
	    .agenda = agenda,
	    .random = random,
	    .clusters_merge = package_has_several_clusters(machine),
	    .stations = new_array(struct station, threads),
	    .thread_of_core = new_array(uint32_t, threads),
	    .table = new_array(struct line *, 1),
	    .table_size = 1};
	for (uint32_t i = 0; i < threads; i++) {
		const struct model_cpu *const cpu = &machine->cpus[cpus[i]];

		coherence->stations[i] = (struct station){.cpu = cpus[i],
		    .core = number_in_use(cores, cpu->cpu.core, &coherence->core_count),
		    .cluster = number_in_use(clusters, cpu->cluster, &coherence->cluster_count)};
		coherence->thread_of_core[coherence->stations[i].core] = i;
	}
	free(cores);
	free(clusters);
}

void
coherence_free(struct coherence *coherence)
{
	for (size_t i = 0; i < coherence->table_size; i++) {
		if (coherence->table[i] != NULL)
			free(coherence->table[i]->branches);
		free(coherence->table[i]);
	}
	free(coherence->table);
	free(coherence->stations);
	free(coherence->thread_of_core);
}

static size_t
sharer_words(const struct coherence *coherence)
{
	return (coherence->core_count + WORD_BITS - 1) / WORD_BITS;
}

static double
uniform(struct coherence *coherence)
{
	return (double)(random_next(&coherence->random) >> 11) * 0x1p-53;
}

static double
latency_ns(const struct coherence *coherence, uint32_t from, uint32_t to)
{
	return model_latency_ns(
	    coherence->machine, coherence->stations[from].cpu, coherence->stations[to].cpu);
}

static bool
has_copy(const struct line *line, uint32_t thread)
{
	const uint32_t core = line->coherence->stations[thread].core;

	return line->sharers[core / WORD_BITS] >> core % WORD_BITS & 1;
}

/* The one station that keeps the state of a core. */
static struct station *
core_of(const struct coherence *coherence, uint32_t thread)
{
	return &coherence->stations[coherence->thread_of_core[coherence->stations[thread].core]];
}

static struct branch *
branch_of(const struct line *line, uint32_t thread)
{
	return &line->branches[line->coherence->stations[thread].cluster];
}

static void
add_sharer(struct line *line, uint32_t thread)
{
	const uint32_t core = line->coherence->stations[thread].core;

	line->sharers[core / WORD_BITS] |= UINT64_C(1) << core % WORD_BITS;
	if (branch_of(line, thread)->sharer == NOBODY)
		branch_of(line, thread)->sharer = (int32_t)thread;
}

static void
wake_watchers(struct line *line, double from_ns)
{
	struct coherence *const coherence = line->coherence;

	/* Each is somewhere within its spin hint. */
	for (; line->watchers != NULL; line->watchers = line->watchers->next)
		agenda_add(coherence->agenda,
		    from_ns + uniform(coherence) * coherence->machine->costs.hint_ns,
		    &line->watchers->woken);
}

/* Gives the latency of the farthest copy, which all must wait for; 0 if no other core had one. */
static double
invalidate(struct line *line, uint32_t thread)
{
	const struct coherence *const coherence = line->coherence;
	double farthest_ns = 0;

	for (size_t word = 0; word < sharer_words(coherence); word++) {
		for (uint64_t *bits = &line->sharers[word]; *bits != 0; *bits &= *bits - 1) {
			const size_t core = word * WORD_BITS + (size_t)__builtin_ctzll(*bits);
			const uint32_t sharer = coherence->thread_of_core[core];

			branch_of(line, sharer)->sharer = NOBODY;
			if (core != coherence->stations[thread].core)
				farthest_ns =
				    fmax(farthest_ns, latency_ns(coherence, sharer, thread));
		}
	}
	line->exclusive = line->dirty = false;
	line->home_ns = farthest_ns > 0 ? farthest_ns : line->home_ns;
	return farthest_ns;
}

/* A measured latency is that of a compare-and-swap, and so includes the instruction's own cost. */
static double
trip_ns(const struct costs *costs, double distance_ns)
{
	return fmax(distance_ns - costs->atomic_ns, distance_ns / 2);
}

static double
jittered_trip_ns(struct coherence *coherence, double distance_ns)
{
	return trip_ns(&coherence->machine->costs, distance_ns) *
	    (1 + JITTER * (2 * uniform(coherence) - 1));
}

/* A reader may make the first half of its trip before its turn. */
static double
arrival_ns(struct line *line, const struct claim *claim, double turn_ns, double distance_ns)
{
	const double trip = jittered_trip_ns(line->coherence, distance_ns);

	line->coherence->transfers[claim->traffic] += distance_ns > 0;
	return fmax(
	    claim->asked_ns + trip, turn_ns + (claim->service == HANDED_OVER ? trip : trip / 2));
}

/* From a core that has no copy to that thread's, or to the directory if that has lost it too. */
static double
distance_to_writer_ns(const struct line *line, uint32_t thread)
{
	return has_copy(line, (uint32_t)line->writer) ?
	    latency_ns(line->coherence, (uint32_t)line->writer, thread) :
	    line->home_ns;
}

/* Until the request gets there, whoever has the line goes on using it. */
static double
earliest_turn_ns(const struct line *line, const struct claim *claim)
{
	const struct costs *const costs = &line->coherence->machine->costs;
	const double trip = trip_ns(costs, distance_to_writer_ns(line, claim->thread));
	const double reached_ns = claim->asked_ns + (line->exclusive ? trip / 2 : 0);

	return claim->to_write ? fmax(reached_ns, line->quiet_ns) : reached_ns;
}

static void
share(struct line *line, struct claim *claim)
{
	struct coherence *const coherence = line->coherence;
	struct branch *const branch = branch_of(line, claim->thread);
	const bool nearby = branch->sharer != NOBODY;
	const double distance_ns = nearby ?
	    latency_ns(coherence, (uint32_t)branch->sharer, claim->thread) :
	    distance_to_writer_ns(line, claim->thread);
	const double directory_ns = coherence->machine->costs.directory_ns;
	double turn_ns = fmax(coherence->agenda->now_ns, branch->free_ns);

	if (!nearby || !coherence->clusters_merge) {
		turn_ns = fmax(turn_ns, line->free_ns);
		line->free_ns = turn_ns + directory_ns;
	}
	const double done_ns = arrival_ns(line, claim, turn_ns, distance_ns);
	struct station *const core = core_of(coherence, claim->thread);

	branch->free_ns = nearby ? turn_ns + directory_ns : done_ns;
	/* The directory has nothing to hand out until the owner has given the line up. */
	if (line->exclusive)
		line->free_ns = done_ns;
	line->quiet_ns = fmax(line->quiet_ns, done_ns);
	line->exclusive = line->dirty = line->migratory = false;
	add_sharer(line, claim->thread);
	core->fetching = line;
	core->fetched_ns = done_ns;
	agenda_add(coherence->agenda, done_ns, &claim->granted);
}

static uint32_t
copy_count(const struct line *line)
{
	uint32_t count = 0;

	for (size_t word = 0; word < sharer_words(line->coherence); word++)
		count += (uint32_t)__builtin_popcountll(line->sharers[word]);
	return count;
}

static bool
is_only_reader(const struct line *line, uint32_t thread)
{
	return copy_count(line) == 2 && has_copy(line, thread) &&
	    core_of(line->coherence, thread) != core_of(line->coherence, (uint32_t)line->writer);
}

static void
hand_over(struct line *line, struct claim *claim)
{
	struct coherence *const coherence = line->coherence;
	/* A store may ask for its line as it enters the buffer, so its turn may be past. */
	const double turn_ns = fmax(claim->asked_ns, line->quiet_ns);
	const bool is_at_home = copy_count(line) == 0;

	if (!line->exclusive && coherence->machine->costs.owns_early)
		line->migratory = is_only_reader(line, claim->thread);
	const double distance_ns = is_at_home ? line->home_ns : invalidate(line, claim->thread);
	const double done_ns =
	    fmax(arrival_ns(line, claim, turn_ns, distance_ns), coherence->agenda->now_ns);

	wake_watchers(line, done_ns);
	agenda_add(coherence->agenda, done_ns, &claim->granted);
}

/* Copies must be called in first. With none, updates follow each other as in one core. */
static void
update_at_home(struct line *line, struct claim *claim)
{
	struct coherence *const coherence = line->coherence;
	const double recall_ns = jittered_trip_ns(coherence, invalidate(line, claim->thread)) / 2;

	claim->answer_ns = jittered_trip_ns(coherence, line->home_ns) / 2;
	const double done_ns =
	    fmax(claim->asked_ns + claim->answer_ns, coherence->agenda->now_ns) + recall_ns;

	coherence->transfers[claim->traffic]++;
	line->migratory = false;
	wake_watchers(line, done_ns);
	agenda_add(coherence->agenda, done_ns, &claim->granted);
}

static void
dequeue(struct line *line, const struct claim *claim)
{
	struct station *const core = core_of(line->coherence, claim->thread);
	struct branch *const branch = branch_of(line, claim->thread);

	*(claim == line->first ? &line->first : &line->first_reader) = claim->next;
	line->queued_writers -= claim->to_write;
	if (core->queued == claim)
		core->queued = NULL;
	if (branch->first == claim)
		branch->first = branch->last = NULL;
}

static enum service
service_for(const struct line *line, const struct claim *claim, bool hits)
{
	if (hits)
		return FETCHED_BY_SIBLING;
	if (claim->is_update && line->queued_writers > 0 &&
	    line->coherence->machine->costs.far_atomics)
		return UPDATED_AT_HOME;
	return claim->to_write || (line->dirty && line->migratory) ? HANDED_OVER : SHARED;
}

static void
serve(struct action *action)
{
	struct line *const line = OWNER_OF(action, struct line, serve);
	struct agenda *const agenda = line->coherence->agenda;

	for (line->busy = false;
	     !line->busy && (line->first_reader != NULL || line->first != NULL);) {
		struct claim *const claim =
		    line->first_reader != NULL ? line->first_reader : line->first;
		const double hit_ns = line_hit_ns(line, claim->thread, claim->to_write);
		const double turn_ns = earliest_turn_ns(line, claim);

		if (turn_ns > agenda->now_ns) {
			line->busy = true;
			agenda_add(agenda, turn_ns, &line->serve);
			return;
		}
		dequeue(line, claim);
		claim->service = service_for(line, claim, hit_ns >= 0);
		claim->answer_ns = fmax(hit_ns, 0);
		line->busy = claim->service != SHARED;
		if (claim->service == SHARED)
			share(line, claim);
		else if (claim->service == HANDED_OVER)
			hand_over(line, claim);
		else if (claim->service == UPDATED_AT_HOME)
			update_at_home(line, claim);
		else
			agenda_add(agenda, agenda->now_ns, &claim->granted);
	}
}

/*
 * A claim joins its core's or its cluster's, since a cache asks for a line only once. A buffered
 * store has no part in its core's: the line is gone again before the buffer gets to it.
 */
static void
enqueue(struct line *line, struct claim *claim)
{
	struct station *const core = core_of(line->coherence, claim->thread);
	struct branch *const branch = branch_of(line, claim->thread);
	struct claim *ahead = line->first != NULL ? line->last : NULL;
	const bool is_store = claim->to_write && !claim->is_update;

	if (!is_store && core->queued != NULL && core->queued->line == line)
		ahead = core->queued;
	else if (branch->last != NULL)
		ahead = branch->last;
	else if (line->coherence->clusters_merge)
		branch->first = branch->last = claim;
	struct claim **const link = ahead != NULL ? &ahead->next : &line->first;

	claim->next = *link;
	*link = claim;
	if (!is_store)
		core->queued = claim;
	if (branch->last == ahead && ahead != NULL)
		branch->last = claim;
	if (claim->next == NULL)
		line->last = claim;
}

void
line_claim(struct line *line, struct claim *claim)
{
	claim->line = line;
	claim->next = NULL;
	line->queued_writers += claim->to_write;
	if (claim->to_write || line->queued_writers > MOST_WRITERS_OVERTAKEN)
		enqueue(line, claim);
	else if (line->first_reader == NULL)
		line->first_reader = line->last_reader = claim;
	else
		line->last_reader = line->last_reader->next = claim;
	if (!line->busy)
		serve(&line->serve);
}

static void
take_ownership(struct line *line, uint32_t thread)
{
	add_sharer(line, thread);
	line->exclusive = true;
	line->writer = (int32_t)thread;
}

double
line_hit_ns(struct line *line, uint32_t thread, bool to_write)
{
	const struct coherence *const coherence = line->coherence;
	const struct station *const core = core_of(coherence, thread);

	/* Main memory isn't modelled: a line starts in the first cache that asks for it. */
	if (line->writer == NOBODY)
		take_ownership(line, thread);
	if (!has_copy(line, thread) || (to_write && !line->exclusive))
		return -1;
	if (!line->exclusive)
		return core->fetching == line ?
		    fmax(core->fetched_ns - coherence->agenda->now_ns, 0) :
		    0;
	return latency_ns(coherence, (uint32_t)line->writer, thread);
}

void
line_written(struct line *line, uint32_t thread)
{
	line->writer = (int32_t)thread;
	line->dirty = true;
	wake_watchers(line, line->coherence->agenda->now_ns);
}

double
line_received(const struct claim *claim)
{
	struct line *const line = claim->line;
	struct coherence *const coherence = line->coherence;
	const struct costs *const costs = &coherence->machine->costs;
	const double now_ns = coherence->agenda->now_ns;

	if (claim->service == SHARED)
		return 0;
	if (claim->service == HANDED_OVER) {
		take_ownership(line, claim->thread);
		line->quiet_ns = now_ns - costs->keep_ns * log(1 - uniform(coherence));
	} else if (claim->service == UPDATED_AT_HOME) {
		line->quiet_ns = now_ns + costs->atomic_ns;
	}
	agenda_add(coherence->agenda,
	    claim->service == FETCHED_BY_SIBLING ? now_ns : line->quiet_ns, &line->serve);
	return claim->answer_ns;
}

void
line_watch(struct line *line, struct watcher *watcher)
{
	watcher->next = line->watchers;
	line->watchers = watcher;
}

double
line_seize(struct line *line, uint32_t thread, enum traffic traffic)
{
	if (line->busy || line_hit_ns(line, thread, true) >= 0)
		return 0;
	const double distance_ns = invalidate(line, thread);

	line->coherence->transfers[traffic] += distance_ns > 0;
	take_ownership(line, thread);
	line_written(line, thread);
	return distance_ns;
}

static struct line **
slot_for(const struct coherence *coherence, uintptr_t address)
{
	const size_t mask = coherence->table_size - 1;
	size_t at = (size_t)((uint64_t)address * 0x9e3779b97f4a7c15U >> 32) & mask;

	while (coherence->table[at] != NULL && coherence->table[at]->address != address)
		at = (at + 1) & mask;
	return &coherence->table[at];
}

static void
grow_table(struct coherence *coherence)
{
	struct line **const old = coherence->table;
	const size_t old_size = coherence->table_size;

	coherence->table = new_array(struct line *, coherence->table_size *= 4);
	for (size_t i = 0; i < old_size; i++)
		if (old[i] != NULL)
			*slot_for(coherence, old[i]->address) = old[i];
	free(old);
}

static struct line *
find_or_add(struct coherence *coherence, const volatile void *address)
{
	const uintptr_t key = (uintptr_t)address / MODEL_LINE_BYTES;
	struct line *line = *slot_for(coherence, key);

	if (line != NULL)
		return line;
	if (2 * ++coherence->line_count > coherence->table_size)
		grow_table(coherence);
	line = alloc_zeroed(1, sizeof(*line) + sharer_words(coherence) * sizeof(uint64_t));
	*line = (struct line){.serve = {serve},
	    .coherence = coherence,
	    .address = key,
	    .writer = NOBODY,
	    .branches = new_array(struct branch, coherence->cluster_count)};
	for (uint32_t i = 0; i < coherence->cluster_count; i++)
		line->branches[i].sharer = NOBODY;
	return *slot_for(coherence, key) = line;
}

struct line *
coherence_line(struct coherence *coherence, const volatile void *address)
{
	struct line *const line = find_or_add(coherence, address);

	if (line->number == 0)
		line->number = ++coherence->numbered_count;
	return line;
}

struct line_use *
coherence_use(struct coherence *coherence, const volatile void *address)
{
	return &find_or_add(coherence, address)->use;
}

uint32_t
line_number(const struct line *line)
{
	return line->number;
}
