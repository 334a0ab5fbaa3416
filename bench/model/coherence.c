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

void
coherence_init(struct coherence *coherence, const struct model_machine *machine,
    struct agenda *agenda, const uint32_t *cpus, uint32_t threads, struct random random)
{
	uint32_t *const cores = new_array(uint32_t, machine->cpu_count);
	uint32_t *const clusters = new_array(uint32_t, machine->cpu_count);

	*coherence = (struct coherence){.machine = machine,
	    .agenda = agenda,
	    .random = random,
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
	return farthest_ns;
}

/* A measured latency is that of a compare-and-swap, and so includes the instruction's own cost. */
static double
trip_ns(const struct costs *costs, double distance_ns)
{
	return fmax(distance_ns - costs->atomic_ns, distance_ns / 2);
}

/* The first half of a trip may be made before the request's turn, unless it is to invalidate. */
static double
arrival_ns(struct line *line, const struct claim *claim, double turn_ns, double distance_ns,
    bool invalidates)
{
	struct coherence *const coherence = line->coherence;
	const struct costs *const costs = &coherence->machine->costs;
	const double trip =
	    trip_ns(costs, distance_ns) * (1 + JITTER * (2 * uniform(coherence) - 1));

	coherence->transfers[claim->traffic] += distance_ns > 0;
	return fmax(claim->asked_ns + trip, turn_ns + (invalidates ? trip : trip / 2));
}

/* Until the request gets there, whoever has the line goes on using it. */
static double
earliest_turn_ns(const struct line *line, const struct claim *claim)
{
	const struct costs *const costs = &line->coherence->machine->costs;
	const double trip =
	    trip_ns(costs, latency_ns(line->coherence, (uint32_t)line->writer, claim->thread));
	const double reached_ns = claim->asked_ns + (line->exclusive ? trip / 2 : 0);

	return claim->to_write ? fmax(reached_ns, line->quiet_ns) : reached_ns;
}

static void
share(struct line *line, struct claim *claim)
{
	struct coherence *const coherence = line->coherence;
	const double directory_ns = coherence->machine->costs.directory_ns;
	struct branch *const branch = branch_of(line, claim->thread);
	const bool nearby = branch->sharer != NOBODY;
	double turn_ns = fmax(coherence->agenda->now_ns, branch->free_ns);

	if (!nearby) {
		turn_ns = fmax(turn_ns, line->free_ns);
		line->free_ns = turn_ns + directory_ns;
	}
	const double done_ns = arrival_ns(line, claim, turn_ns,
	    latency_ns(
		coherence, (uint32_t)(nearby ? branch->sharer : line->writer), claim->thread),
	    false);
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
	/* A store asks for its line as it enters the buffer, so its turn may have come already. */
	const double turn_ns = fmax(claim->asked_ns, line->quiet_ns);
	const bool is_shared = !line->exclusive;

	if (is_shared)
		line->migratory = is_only_reader(line, claim->thread);
	const double distance_ns = invalidate(line, claim->thread);
	const double done_ns = fmax(
	    arrival_ns(line, claim, turn_ns, distance_ns, is_shared), coherence->agenda->now_ns);

	wake_watchers(line, done_ns);
	agenda_add(coherence->agenda, done_ns, &claim->granted);
}

static void
dequeue(struct line *line, const struct claim *claim)
{
	struct branch *const branch = branch_of(line, claim->thread);

	*(claim == line->first ? &line->first : &line->first_reader) = claim->next;
	line->queued_writers -= claim->to_write;
	if (branch->first == claim)
		branch->first = branch->last = NULL;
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
		line->busy = claim->owns =
		    claim->to_write || (hit_ns < 0 && line->dirty && line->migratory);
		if (hit_ns >= 0) {
			/* A sibling has fetched it meanwhile. */
			line->quiet_ns = fmax(line->quiet_ns, agenda->now_ns + hit_ns);
			agenda_add(agenda, agenda->now_ns + hit_ns, &claim->granted);
		} else {
			(claim->owns ? hand_over : share)(line, claim);
		}
	}
}

static void
enqueue(struct line *line, struct claim *claim)
{
	struct branch *const branch = branch_of(line, claim->thread);
	struct claim *ahead = branch->last;

	if (ahead == NULL) {
		ahead = line->first != NULL ? line->last : NULL;
		branch->first = claim;
	}
	struct claim **const link = ahead != NULL ? &ahead->next : &line->first;

	claim->next = *link;
	*link = branch->last = claim;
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

void
line_received(struct line *line, uint32_t thread)
{
	struct coherence *const coherence = line->coherence;

	take_ownership(line, thread);
	line->quiet_ns = coherence->agenda->now_ns -
	    coherence->machine->costs.keep_ns * log(1 - uniform(coherence));
	agenda_add(coherence->agenda, line->quiet_ns, &line->serve);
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
