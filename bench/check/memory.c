/*
 * C11's memory model, for a few threads that run one at a time. Each location keeps its recent
 * stores in modification order, and vector clocks track what happens before what.
 *
 * A load may return any store that its thread can't know to be overwritten, and a store may be
 * ordered before those that its thread doesn't know of. No load sees a store that has yet to run.
 *
 * The seq_cst operations have a total order, which need not be the order in which they run. Each
 * gets a number, its rank in that order, above the ranks of all that must precede it. An access may
 * go back past a store only if that leaves it a rank below all that must follow it.
 *
 * The rules are RC11's (Lahav et al., PLDI 2017). The method is after Norris and Demsky, OOPSLA
 * 2013, and Luo and Demsky, ASPLOS 2021.
 */
#include <string.h>
#include <sys/param.h>

#include "base/peek.h"
#include "check/checker.h"

/* A vector clock has an entry for each thread. It also carries the highest rank so far of these. */
enum {
	FENCE_RANK = MOST_THREADS, /* seq_cst fences */
	PASSED_RANK, /* seq_cst operations whose thread has gone on to another address */
	CLOCK_ENTRIES,
};

enum {
	/* The room that is left between ranks, for operations that run later. */
	RANK_GAP = 1024,
	STORES_KEPT = 6,
	WORD_BYTES = 8,
	WORD_SLOTS = 4096,
	MOST_LOCATIONS = WORD_SLOTS / 2,
};

struct vector_clock {
	uint32_t entries[CLOCK_ENTRIES];
};

static const uint32_t NO_LIMIT = UINT32_MAX;

/* An access "sees" the store that it reads or makes. */
struct past_store {
	uint64_t value;
	struct vector_clock released;      /* what a load learns by acquiring this store */
	uint32_t first_seen[MOST_THREADS]; /* when each thread first saw it; 0 for never */
	/* The highest rank of each thread's accesses that saw it, and of the fences before them. */
	uint32_t seen_rank[MOST_THREADS];
	/* The highest rank of a fence that happens before it is made, and before it is seen. */
	uint32_t fence_before_made, fence_before_seen;
	/* An access that misses this store must rank below the store and any fence after it. */
	uint32_t access_limit;
	/* A fence before that access must also rank below any fence after the store was seen. */
	uint32_t fence_limit;
	uint32_t thread;
	bool is_update; /* a read-modify-write: no store may go between it and the one before */
};

struct memory_location {
	uintptr_t address;
	size_t size;
	struct memory_location *next; /* in the same word */
	uint32_t count;
	uint32_t forgotten_rank; /* the highest `seen_rank` of the stores that are no longer kept */
	/* What each thread last released here. Its later stores continue that release sequence. */
	struct vector_clock released_by[MOST_THREADS];
	struct past_store stores[STORES_KEPT];
};

/* A slot of the hash table of locations. It is empty unless its generation is the present one. */
struct word_slot {
	uintptr_t number;
	uint64_t generation;
	struct memory_location *first;
};

static struct {
	struct thread_view {
		struct vector_clock known;             /* all that happens before its present */
		struct vector_clock at_release_fence;  /* `known`, at its last release fence */
		struct vector_clock for_acquire_fence; /* what its next acquire fence will add */
		uintptr_t address;                     /* of its last access; 0 after a fence */
		uint32_t rank;                         /* of its last seq_cst operation */
		uint32_t arrival_rank; /* its PASSED_RANK when it came to that address */
	} views[MOST_THREADS];
	struct vector_clock kernel; /* all that came before any system call */
	uint32_t top_rank;
	struct random *random;
	uint32_t stale_odds, location_count;
	uint64_t generation;
	struct word_slot words[WORD_SLOTS];
	struct memory_location locations[MOST_LOCATIONS];
} memory = {.generation = 1};

static bool
writes(const struct checked_access *access, uint64_t found)
{
	return access->kind != ACCESS_LOAD && access->kind != ACCESS_PLAIN_LOAD &&
	    (access->kind != ACCESS_CAS || found == access->expected);
}

static uint64_t
result_of(const struct checked_access *access, uint64_t found)
{
	switch (access->kind) {
	case ACCESS_ADD:
		return found + access->operand;
	case ACCESS_SUB:
		return found - access->operand;
	case ACCESS_AND:
		return found & access->operand;
	case ACCESS_OR:
		return found | access->operand;
	case ACCESS_XOR:
		return found ^ access->operand;
	case ACCESS_NAND:
		return ~(found & access->operand);
	default:
		return access->operand;
	}
}

static uint64_t
access_real_memory(const struct checked_access *access)
{
	const uint64_t found = peek(access->address, access->size);

	if (writes(access, found))
		poke(access->address, access->size, result_of(access, found));
	return found;
}

void
memory_reset(struct random *random, uint32_t stale_odds)
{
	memset(memory.views, 0, sizeof(memory.views));
	memory.kernel = (struct vector_clock){0};
	memory.top_rank = 0;
	memory.random = random;
	memory.stale_odds = stale_odds;
	memory.location_count = 0;
	memory.generation++;
}

void
memory_set_stale_odds(uint32_t stale_odds)
{
	memory.stale_odds = stale_odds;
}

static void
join(struct vector_clock *clock, const struct vector_clock *other)
{
	for (int i = 0; i < CLOCK_ENTRIES; i++)
		clock->entries[i] = MAX(clock->entries[i], other->entries[i]);
}

/* Returns the slot of the address's word, or the empty slot that it would take. */
static struct word_slot *
word_at(uintptr_t address)
{
	const uintptr_t number = address / WORD_BYTES;

	for (uint64_t slot = number * 0x9e3779b97f4a7c15U >> 40;; slot++) {
		struct word_slot *const word = &memory.words[slot % WORD_SLOTS];

		if (word->generation != memory.generation) {
			word->first = NULL;
			return word;
		}
		if (word->number == number)
			return word;
	}
}

static bool
overlaps(const struct memory_location *location, uintptr_t address, size_t size)
{
	return location->address < address + size && address < location->address + location->size;
}

size_t
memory_tracked_bytes(uintptr_t address)
{
	for (const struct memory_location *at = word_at(address)->first; at != NULL; at = at->next)
		if (overlaps(at, address, 1))
			return at->address + at->size - address;
	return 0;
}

/* Drops the locations that overlap these bytes. Returns what their last stores released. */
static struct vector_clock
unlink_overlapping(struct word_slot *word, uintptr_t address, size_t size)
{
	struct vector_clock released = {0};

	for (struct memory_location **link = &word->first; *link != NULL;) {
		if (overlaps(*link, address, size)) {
			join(&released, &(*link)->stores[(*link)->count - 1].released);
			*link = (*link)->next;
		} else {
			link = &(*link)->next;
		}
	}
	return released;
}

/* Makes the value in real memory the location's only store. */
static void
restart_history(struct memory_location *location, struct vector_clock released, uint32_t rank)
{
	location->stores[0] = (struct past_store){
	    .value = peek(location->address, location->size), .released = released};
	location->count = 1;
	location->forgotten_rank = rank;
	memset(location->released_by, 0, sizeof(location->released_by));
}

/* C11 has no accesses of mixed size. As on amd64 and arm64, those that overlap share a location. */
static struct memory_location *
location_of(uintptr_t address, size_t size)
{
	struct word_slot *const word = word_at(address);
	struct memory_location *location = word->first;
	uint32_t forgotten_rank = 0;

	for (; location != NULL; location = location->next) {
		if (!overlaps(location, address, size))
			continue;
		if (location->size >= size)
			break;
		forgotten_rank = memory.top_rank;
	}
	if (location == NULL) {
		if (memory.location_count == MOST_LOCATIONS)
			checked_give_up("it uses more memory than the checker can follow");
		const struct vector_clock released = unlink_overlapping(word, address, size);

		location = &memory.locations[memory.location_count++];
		location->address = address;
		location->size = size;
		location->next = word->first;
		restart_history(location, released, forgotten_rank);
		*word = (struct word_slot){address / WORD_BYTES, memory.generation, location};
	}
	const struct past_store *const last = &location->stores[location->count - 1];

	/* It was written without a hook, as a stack is. */
	if (last->value != peek(location->address, location->size))
		restart_history(location, last->released, memory.top_rank);
	return location;
}

/* Whether that thread saw the store in an access that happens before `known`. */
static bool
is_known_through(const struct past_store *store, uint32_t thread, const struct vector_clock *known)
{
	return store->first_seen[thread] != 0 &&
	    store->first_seen[thread] <= known->entries[thread];
}

/* Whether any thread did. The store then hides older stores. */
static bool
is_known(const struct past_store *store, const struct vector_clock *known)
{
	for (uint32_t thread = 0; thread < MOST_THREADS; thread++)
		if (is_known_through(store, thread, known))
			return true;
	return false;
}

static uint32_t
highest_seen_rank(const struct past_store *store)
{
	uint32_t rank = 0;

	for (uint32_t thread = 0; thread < MOST_THREADS; thread++)
		rank = MAX(rank, store->seen_rank[thread]);
	return rank;
}

static bool
goes_back(void)
{
	return memory.stale_odds != 0 && random_below(memory.random, memory.stale_odds) == 0;
}

/* A rank above all others. A very long run stops leaving gaps, so that ranks never wrap. */
static uint32_t
new_top_rank(void)
{
	memory.top_rank += memory.top_rank < INT32_MAX ? RANK_GAP : 1;
	return memory.top_rank;
}

/* Any rank above `floor` and below `limit`. */
static uint32_t
random_rank(uint32_t floor, uint32_t limit)
{
	if (limit == NO_LIMIT)
		limit = new_top_rank() + 1;
	return floor + 1 + random_below(memory.random, limit - floor - 1);
}

/* The highest rank that must precede a seq_cst access which reads or follows that store. */
static uint32_t
access_floor(const struct memory_location *location, const struct thread_view *view, uint32_t index,
    bool is_write)
{
	struct vector_clock known = view->known;
	uint32_t floor = MAX(MAX(view->rank, view->arrival_rank), location->forgotten_rank);

	join(&known, &location->stores[index].released);
	for (const struct past_store *store = location->stores; store <= &location->stores[index];
	     store++)
		for (uint32_t thread = 0; thread < MOST_THREADS; thread++)
			if (store->seen_rank[thread] > floor &&
			    (is_write || is_known_through(store, thread, &known)))
				floor = store->seen_rank[thread];
	return MAX(floor, known.entries[FENCE_RANK]);
}

/* What an access does if it reads a certain store, or follows it in modification order. */
struct access_effect {
	uint32_t index; /* of that store */
	uint32_t limit; /* if the access is seq_cst, it must rank below this */
	uint64_t found, new_value;
	bool is_write;
	enum ordering order;
};

static inline struct access_effect
effect_at(const struct memory_location *location, const struct checked_access *access,
    uint32_t index, uint32_t limit)
{
	const size_t offset = access->address - location->address;
	const size_t shift = 8 *
	    (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? location->size - access->size - offset :
						      offset);
	const uint64_t mask = UINT64_MAX >> (64 - 8 * access->size) << shift;
	const uint64_t value = location->stores[index].value;
	const uint64_t found = (value & mask) >> shift;
	const bool is_write = writes(access, found);

	return (struct access_effect){.index = index,
	    .limit = limit,
	    .found = found,
	    .new_value =
		is_write ? (value & ~mask) | (result_of(access, found) << shift & mask) : 0,
	    .is_write = is_write,
	    .order =
		access->kind == ACCESS_CAS && !is_write ? access->failure_order : access->order};
}

/* Starts at the last store, which is always allowed, and goes back at random. */
static struct access_effect
choose_effect(const struct memory_location *location, const struct thread_view *view,
    const struct checked_access *access)
{
	struct access_effect chosen = effect_at(location, access, location->count - 1, NO_LIMIT);
	uint32_t limit = NO_LIMIT;

	for (uint32_t i = chosen.index;
	     i > 0 && !is_known(&location->stores[i], &view->known) && goes_back(); i--) {
		const struct past_store *const missed = &location->stores[i];

		limit = MIN(limit, missed->access_limit);
		if (view->known.entries[FENCE_RANK] >= MIN(limit, missed->fence_limit))
			break;
		const struct access_effect older = effect_at(location, access, i - 1, limit);

		if (older.is_write && missed->is_update)
			continue;
		/* A write needs a rank of its own, between the floor and the limit. */
		if (older.order != ORDER_SEQ_CST ||
		    access_floor(location, view, i - 1, older.is_write) + older.is_write < limit)
			chosen = older;
	}
	return chosen;
}

/* A load shares the rank of what it must follow: that leaves the most choices for later. */
static uint32_t
access_rank(const struct memory_location *location, const struct thread_view *view,
    const struct access_effect *effect)
{
	if (!effect->is_write)
		return access_floor(location, view, effect->index, false);
	if (effect->limit == NO_LIMIT && !goes_back())
		return new_top_rank();
	return random_rank(access_floor(location, view, effect->index, true), effect->limit);
}

/*
 * That one seq_cst access happens before another, at another address, doesn't yet order them. Each
 * of the two threads must also have gone from one address to another in between.
 */
static void
move_to(struct thread_view *view, uintptr_t address)
{
	if (address == view->address && address != 0)
		return;
	view->address = address;
	view->arrival_rank = view->known.entries[PASSED_RANK];
	view->known.entries[PASSED_RANK] = MAX(view->arrival_rank, view->rank);
}

static void
mark_seen(struct past_store *store, uint32_t thread, uint32_t rank)
{
	const uint32_t *const known = memory.views[thread].known.entries;

	if (store->first_seen[thread] == 0)
		store->first_seen[thread] = known[thread];
	store->seen_rank[thread] = MAX(store->seen_rank[thread], MAX(rank, known[FENCE_RANK]));
	store->fence_before_seen = MAX(store->fence_before_seen, known[FENCE_RANK]);
}

static void
insert_after(struct memory_location *location, uint32_t index, const struct past_store *store)
{
	struct past_store *const stores = location->stores;

	if (location->count == STORES_KEPT) {
		location->forgotten_rank = MAX(location->forgotten_rank, highest_seen_rank(stores));
		memmove(stores, stores + 1, index * sizeof(*stores));
		stores[index] = *store;
	} else {
		memmove(&stores[index + 2], &stores[index + 1],
		    (location->count - index - 1) * sizeof(*stores));
		stores[index + 1] = *store;
		location->count++;
	}
	poke(location->address, location->size, stores[location->count - 1].value);
}

uint64_t
memory_access(uint32_t thread, const struct checked_access *access)
{
	if (memory.random == NULL)
		return access_real_memory(access);
	struct thread_view *const view = &memory.views[thread];
	struct memory_location *const location = location_of(access->address, access->size);
	const bool reads = access->kind != ACCESS_STORE && access->kind != ACCESS_PLAIN_STORE;

	move_to(view, access->address);
	const struct access_effect effect = choose_effect(location, view, access);
	const bool is_seq_cst = effect.order == ORDER_SEQ_CST;
	const uint32_t rank = is_seq_cst ? access_rank(location, view, &effect) : 0;
	struct past_store *const before = &location->stores[effect.index];

	view->known.entries[thread]++;
	if (is_seq_cst)
		view->rank = rank;
	if (reads) {
		join(effect.order & ORDER_ACQUIRE ? &view->known : &view->for_acquire_fence,
		    &before->released);
		mark_seen(before, thread, rank);
	}
	if (!effect.is_write)
		return effect.found;
	join(&location->released_by[thread],
	    effect.order & ORDER_RELEASE ? &view->known : &view->at_release_fence);
	struct past_store store = {.value = effect.new_value,
	    .released = location->released_by[thread],
	    .fence_before_made = view->known.entries[FENCE_RANK],
	    .access_limit = is_seq_cst ? rank : NO_LIMIT,
	    .fence_limit = NO_LIMIT,
	    .thread = thread,
	    .is_update = reads || access->size < location->size};

	/* An update continues any thread's release sequence. */
	if (store.is_update)
		join(&store.released, &before->released);
	mark_seen(&store, thread, rank);
	insert_after(location, effect.index, &store);
	return effect.found;
}

/* The highest rank that must precede a seq_cst fence: that of whatever missed a store it knows. */
static uint32_t
fence_floor(const struct thread_view *view)
{
	uint32_t floor = MAX(view->rank, view->known.entries[FENCE_RANK]);

	for (uint32_t i = 0; i < memory.location_count; i++) {
		const struct memory_location *const location = &memory.locations[i];
		uint32_t older_rank = 0, older_fence = 0;

		floor = MAX(floor, location->forgotten_rank);
		for (uint32_t j = 0; j < location->count; j++) {
			const struct past_store *const store = &location->stores[j];

			if (is_known_through(store, store->thread, &view->known))
				floor = MAX(floor, older_rank);
			if (is_known(store, &view->known))
				floor = MAX(floor, MAX(older_fence, store->fence_before_made));
			older_rank = MAX(older_rank, highest_seen_rank(store));
			older_fence = MAX(older_fence, store->fence_before_seen);
		}
	}
	return floor;
}

/* From now on, whatever misses a store that the fence knows must rank below the fence. */
static void
rank_fence(struct thread_view *view, uint32_t rank)
{
	view->rank = rank;
	view->known.entries[FENCE_RANK] = rank;
	for (uint32_t i = 0; i < memory.location_count; i++) {
		struct memory_location *const location = &memory.locations[i];

		for (uint32_t j = location->count - 1; j > 0; j--) {
			struct past_store *const store = &location->stores[j];

			if (is_known_through(store, store->thread, &view->known)) {
				store->access_limit = MIN(store->access_limit, rank);
				break;
			}
			if (is_known(store, &view->known))
				store->fence_limit = MIN(store->fence_limit, rank);
		}
	}
}

void
memory_fence(uint32_t thread, enum ordering order)
{
	struct thread_view *const view = &memory.views[thread];

	move_to(view, 0);
	if (order & ORDER_ACQUIRE)
		join(&view->known, &view->for_acquire_fence);
	if (order == ORDER_SEQ_CST)
		rank_fence(
		    view, goes_back() ? random_rank(fence_floor(view), NO_LIMIT) : new_top_rank());
	if (order & ORDER_RELEASE)
		view->at_release_fence = view->known;
}

void
memory_system_call(uint32_t thread)
{
	if (memory.random == NULL)
		return;
	struct thread_view *const view = &memory.views[thread];

	memory_fence(thread, ORDER_ACQUIRE);
	join(&view->known, &memory.kernel);
	rank_fence(view, new_top_rank());
	memory_fence(thread, ORDER_RELEASE);
	memory.kernel = view->known;
}

void
memory_let_time_pass(void)
{
	for (uint32_t thread = 0; thread < MOST_THREADS; thread++)
		memory.views[thread].rank = memory.top_rank;
}

uint32_t
memory_timestamp(uint32_t thread)
{
	return ++memory.views[thread].known.entries[thread];
}

bool
memory_happens_before(uint32_t thread, uint32_t timestamp, uint32_t other)
{
	return timestamp <= memory.views[other].known.entries[thread];
}
