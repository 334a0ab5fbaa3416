/*
 * Allocates indirect locks, which a hash table finds by their mutex's address, and keeps each
 * thread's cache of contexts.
 */
#include "exec/preload/storage.h"

#include <sched.h>
#include <sys/param.h>

#include "exec/preload/arena.h"
#include "futex.h"

enum { BUCKET_BITS = 20, BUCKET_COUNT = 1 << BUCKET_BITS };
enum { FEWEST_SLOTS = 4, GROWTH_FACTOR = 4 };

static size_t full_lock_bytes; /* 0 unless a lock with fewer slots would be much smaller */
static _Atomic size_t full_locks_bytes;

/* A bucket's guard protects its locks' links, idle contexts and reference counts. */
static struct indirect_bucket {
	struct lb_futex guard;
	struct indirect_lock *first;
} * buckets;

void
indirect_locks_init(void)
{
	buckets = arena_remap(buckets, BUCKET_COUNT * sizeof(*buckets));
	full_locks_bytes = 0;
}

/* Nearby addresses get nearby buckets, so that few of the table's pages are touched. */
static struct indirect_bucket *
lock_bucket(uintptr_t address)
{
	const uintptr_t place = address / 32;
	struct indirect_bucket *const bucket =
	    &buckets[(place + ((place >> BUCKET_BITS) * 0x9e3779b97f4a7c15U >> 32)) % BUCKET_COUNT];

	lb_futex_acquire(&bucket->guard, NULL);
	return bucket;
}

void
lock_initialise(struct lock *lock, uint32_t slots)
{
	const int status = REPLACING_LOCK->init(lock, slots);

	if (status != 0)
		process_fail(
		    "could not be initialised for %u threads (errno %d); see --max-threads", slots,
		    status);
}

/* SIZE_MAX if the lock can't have that many slots. */
static size_t
bytes_allocated_for(uint32_t slots)
{
	struct lock *const probe = arena_malloc(REPLACING_LOCK->size);
	const size_t before = arena_allocated_bytes();
	size_t bytes = SIZE_MAX;

	if (REPLACING_LOCK->init(probe, slots) == 0) {
		bytes = arena_allocated_bytes() - before;
		REPLACING_LOCK->destroy(probe);
	}
	arena_free(probe);
	return bytes;
}

bool
lock_probe_allocates(void)
{
	const size_t bytes = bytes_allocated_for(full_slot_count());

	if (bytes > 0 && bytes < SIZE_MAX && bytes_allocated_for(FEWEST_SLOTS) < bytes / 2)
		full_lock_bytes = bytes;
	return bytes > 0;
}

/* Drops a reference to the lock, which may be NULL, and unlocks the bucket. */
static void
unref_and_unlock(struct indirect_bucket *bucket, struct indirect_lock *indirect)
{
	const bool was_last = indirect != NULL && --indirect->references == 0;

	lb_futex_release(&bucket->guard, NULL);
	if (!was_last)
		return;
	while (indirect->idle != NULL) {
		struct context *const context = indirect->idle;

		indirect->idle = context->next;
		REPLACING_LOCK->ctx_destroy(indirect_lock_body(indirect), context_body(context));
		arena_free(context);
	}
	REPLACING_LOCK->destroy(indirect_lock_body(indirect));
	if (full_lock_bytes > 0 && !indirect_lock_is_small(indirect))
		full_locks_bytes -= full_lock_bytes;
	arena_free(indirect);
}

/* Removes any lock for the address, and inserts `successor` unless it is NULL. */
static void
replace_in_table(uintptr_t address, struct indirect_lock *successor)
{
	struct indirect_bucket *const bucket = lock_bucket(address);
	struct indirect_lock **link = &bucket->first;

	while (*link != NULL && (*link)->address != address)
		link = &(*link)->next;
	struct indirect_lock *old = *link;

	if (old != NULL)
		*link = old->next;
	if (successor != NULL) {
		successor->next = *link;
		*link = successor;
	}
	/* The table has only the first of a mutex's locks. */
	for (;;) {
		struct indirect_lock *const larger = old != NULL ? old->larger : NULL;

		if (old != NULL)
			old->mutex = NULL;
		unref_and_unlock(bucket, old);
		if (larger == NULL)
			return;
		old = larger;
		lock_bucket(address);
	}
}

static struct indirect_lock *
allocate_lock(uintptr_t address, uint32_t slots)
{
	struct indirect_lock *const indirect =
	    arena_malloc(BODY_OFFSET(REPLACING_LOCK->alignment) + REPLACING_LOCK->size);

	*indirect = (struct indirect_lock){
	    .address = address, .slots = MIN(slots, full_slot_count()), .references = 1};
	lock_initialise(indirect_lock_body(indirect), indirect->slots);
	if (full_lock_bytes > 0 && !indirect_lock_is_small(indirect))
		full_locks_bytes += full_lock_bytes;
	return indirect;
}

struct indirect_lock *
indirect_lock_new(const struct mutex *mutex, bool may_be_small)
{
	const bool is_small = may_be_small && full_locks_bytes >= (size_t)FULL_LOCKS_MIB << 20;
	struct indirect_lock *const indirect =
	    allocate_lock((uintptr_t)mutex, is_small ? FEWEST_SLOTS : full_slot_count());

	if (is_small)
		process_note_usage(USED_SMALL_LOCKS);
	replace_in_table(indirect->address, indirect);
	indirect->mutex = mutex;
	return indirect;
}

struct indirect_lock *
indirect_lock_enlarge(struct indirect_lock *small)
{
	small->larger = allocate_lock(small->address, GROWTH_FACTOR * small->slots);
	small->larger->mutex = small->mutex;
	return small->larger;
}

void
indirect_lock_retire(struct indirect_lock *indirect)
{
	replace_in_table(indirect->address, NULL);
}

static struct context *
context_new(void)
{
	return arena_malloc(BODY_OFFSET(REPLACING_LOCK->ctx_alignment) + REPLACING_LOCK->ctx_size);
}

/* The lock sees each context as a separate thread. */
static struct context *
add_context(struct indirect_lock *indirect, unsigned node)
{
	struct context *const context = context_new();

	if (replacement.is_bounded && indirect->context_count == indirect->slots)
		process_fail("had more threads at one mutex than --max-threads %u; raise it",
		    this_process.max_threads);
	*context = (struct context){.indirect = indirect, .node = node};
	const int status = REPLACING_LOCK->ctx_init(
	    indirect_lock_body(indirect), context_body(context), indirect->context_count++, node);

	if (status != 0)
		process_fail(
		    "could not initialise a context (errno %d); see --max-threads", status);
	return context;
}

/* Prefers an idle context from this NUMA node. The lock stays allocated until it is returned. */
static struct context *
borrow_context(struct indirect_lock *indirect)
{
	unsigned cpu, node = 0;

	getcpu(&cpu, &node);
	struct indirect_bucket *const bucket = lock_bucket(indirect->address);
	const bool any_will_do =
	    replacement.is_bounded && indirect->context_count == indirect->slots;
	struct context **link = &indirect->idle;

	while (*link != NULL && (*link)->node != node && !any_will_do)
		link = &(*link)->next;
	if (*link == NULL && any_will_do && indirect_lock_is_small(indirect)) {
		lb_futex_release(&bucket->guard, NULL);
		return NULL;
	}
	struct context *const context = *link != NULL ? *link : add_context(indirect, node);

	*link = context->next;
	indirect->references++;
	lb_futex_release(&bucket->guard, NULL);
	return context;
}

static void
return_context(struct context *context)
{
	struct indirect_lock *const indirect = context->indirect;
	struct indirect_bucket *const bucket = lock_bucket(indirect->address);

	context->next = indirect->idle;
	indirect->idle = context;
	unref_and_unlock(bucket, indirect);
}

enum { MOST_PREPARED_SPARES = 8 };

static struct context no_context = {.use = BUSY};
_Thread_local struct context_cache context_cache = {.first = &no_context};

void
contexts_thread_init(void)
{
	context_cache = (struct context_cache){.first = &no_context};
	if (REPLACING_LOCK->has_ctx_init)
		return;
	context_cache.first = context_new();
	atomic_init(&context_cache.first->use, FREE);
}

static void
discard_contexts(struct context **list)
{
	while (*list != NULL) {
		struct context *const context = *list;

		*list = context->next;
		if (context->indirect != NULL)
			return_context(context);
		else
			arena_free(context);
	}
}

void
mutexes_thread_exit(void)
{
	struct context *const first = context_cache.first;

	context_cache.first = &no_context;
	if (first != &no_context && atomic_exchange(&first->use, ORPHANED) == FREE)
		arena_free(first);
	discard_contexts(&context_cache.spare);
}

struct context *
context_take(struct indirect_lock *indirect)
{
	struct context **link = &context_cache.spare, *context;

	if (!REPLACING_LOCK->has_ctx_init)
		indirect = NULL;
	for (size_t seen = 1; *link != NULL && (*link)->indirect != indirect; link = &(*link)->next)
		if (seen++ == MOST_PREPARED_SPARES)
			discard_contexts(&(*link)->next);
	context = *link;
	if (context != NULL)
		*link = context->next;
	else
		context = indirect != NULL ? borrow_context(indirect) : context_new();
	if (context != NULL)
		context->owner_cache = this_thread.is_exiting ? NULL : &context_cache;
	return context;
}

/* Another thread's context is not cached, or a thread that only unlocks would pile them up. */
void
context_put(struct context *context)
{
	if (atomic_load_explicit(&context->use, memory_order_relaxed) != NOT_FIRST) {
		if (atomic_exchange(&context->use, FREE) == ORPHANED)
			arena_free(context);
		return;
	}
	const bool is_ours = context->owner_cache == &context_cache && !this_thread.is_exiting;

	context->next = is_ours ? context_cache.spare : NULL;
	if (is_ours)
		context_cache.spare = context;
	else
		discard_contexts(&context);
}
