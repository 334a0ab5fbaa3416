/*
 * The allocator for a lock under the order checker. It detects use after free, and can restore the
 * lock's heap and static variables, so that each schedule starts from the same state.
 */
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/peek.h"
#include "check/checker.h"

/* The heap is handed out in granules, filled with junk, and never reused. */
enum { HEAP_BYTES = 16 << 20, GRANULE = 16, JUNK = 0xa5, STATIC_SLOTS = 1 << 16 };
enum { GUARD_BYTES = 64, STORAGE_ALIGNMENT = 256 };
enum granule_state { GRANULE_LIVE, GRANULE_LAST_OF_BLOCK, GRANULE_FREED };

static struct heap_image {
	char *bytes;
	char *states; /* one for each granule */
	size_t used;
} heap, snapshot;
/* For each byte of the heap, the fault that a write to it is. */
static uint8_t *write_faults;
/* Each thread's thread-local variables. The array is in the heap, so that it is restored too. */
static char **storage;

/* Each byte of static data that was written, with its value at load time and in the snapshot. */
static struct static_byte {
	uintptr_t address;
	uint8_t loaded, saved;
} * statics;
static size_t static_count;
static uintptr_t *static_slots; /* a hash set of their addresses */

static bool
is_in_heap(uintptr_t address)
{
	return address - (uintptr_t)heap.bytes < heap.used;
}

void
heap_clear(uint32_t threads)
{
	if (heap.bytes == NULL) {
		heap = (struct heap_image){
		    new_array(char, HEAP_BYTES), new_array(char, HEAP_BYTES / GRANULE), 0};
		snapshot = (struct heap_image){
		    new_array(char, HEAP_BYTES), new_array(char, HEAP_BYTES / GRANULE), 0};
		write_faults = new_array(uint8_t, HEAP_BYTES);
		static_slots = new_array(uintptr_t, STATIC_SLOTS);
	}
	for (size_t i = 0; i < static_count; i++)
		poke(statics[i].address, 1, statics[i].loaded);
	heap.used = 0;
	storage = checked_allocate(threads * sizeof(*storage), GRANULE);
	memset((void *)storage, 0, threads * sizeof(*storage));
}

void *
checked_allocate(size_t size, size_t alignment)
{
	/* A constructor's memory outlasts each lock, and so is treated as static data. */
	if (heap.bytes == NULL)
		return keep(alloc_aligned_zeroed(MAX(alignment, GRANULE), MAX(size, 1)));
	const uintptr_t base = (uintptr_t)heap.bytes;
	const size_t start = roundup(base + heap.used, MAX(alignment, GRANULE)) - base;

	if (size > HEAP_BYTES || start + size + GRANULE > HEAP_BYTES)
		checked_give_up("it allocates more memory than the checker has");
	const size_t end = start + roundup(MAX(size, 1), (size_t)GRANULE);

	memset(heap.states + heap.used / GRANULE, GRANULE_LIVE, (end - heap.used) / GRANULE);
	heap.states[end / GRANULE - 1] = GRANULE_LAST_OF_BLOCK;
	memset(write_faults + heap.used, FAULT_NONE, end - heap.used);
	heap.used = end;
	return memset(heap.bytes + start, JUNK, end - start);
}

static void *
allocate_guarded(size_t size, size_t alignment, enum fault fault)
{
	const size_t first = heap.used;

	(void)checked_allocate(GUARD_BYTES, 1);
	char *const block = checked_allocate(size, alignment);

	(void)checked_allocate(GUARD_BYTES, 1);
	memset(write_faults + first, (int)fault, heap.used - first);
	memset(write_faults + (block - heap.bytes), FAULT_NONE, size);
	return block;
}

struct lock *
heap_new_lock(const struct lock_type *type, uint32_t threads)
{
	struct lock *const lock = allocate_guarded(type->size, type->alignment, FAULT_OUTSIDE_LOCK);

	if (type->init(lock, threads) != 0)
		schedule_fail(FAULT_NO_INIT);
	return lock;
}

/* The threads are on two NUMA nodes, in pairs. */
struct lock_ctx *
heap_new_context(const struct lock_type *type, struct lock *lock, uint32_t thread)
{
	void *const ctx =
	    allocate_guarded(type->ctx_size, type->ctx_alignment, FAULT_OUTSIDE_CONTEXT);

	if (type->ctx_init(lock, memset(ctx, 0, type->ctx_size), thread, thread / 2 % 2) != 0)
		schedule_fail(FAULT_NO_INIT);
	return ctx;
}

char *
checked_thread_storage(const void *image, size_t image_size, size_t size)
{
	if (storage == NULL)
		heap_clear(MOST_THREADS);
	char **const own = &storage[checked_thread()];

	if (*own == NULL) {
		*own = memset(checked_allocate(size, STORAGE_ALIGNMENT), 0, size);
		memcpy(*own, image, image_size);
	}
	return *own;
}

void
checked_free(void *block)
{
	bool was_last = !is_in_heap((uintptr_t)block);

	for (size_t i = ((uintptr_t)block - (uintptr_t)heap.bytes) / GRANULE; !was_last; i++) {
		was_last = heap.states[i] != GRANULE_LIVE;
		heap.states[i] = GRANULE_FREED;
	}
}

static void
note_static_write(uintptr_t address)
{
	size_t slot = (size_t)(address * 0x9e3779b97f4a7c15U >> 40) % STATIC_SLOTS;

	for (; static_slots[slot] != 0; slot = (slot + 1) % STATIC_SLOTS)
		if (static_slots[slot] == address)
			return;
	if (static_count == STATIC_SLOTS / 2)
		checked_give_up("it writes more static data than the checker can follow");
	const uint8_t value = (uint8_t)peek(address, 1);

	/* Write now, so that a wild pointer faults here and not when the write is undone. */
	poke(address, 1, value);
	static_slots[slot] = address;
	*append(statics, static_count) = (struct static_byte){address, value, value};
}

void
heap_check_access(uintptr_t address, size_t size, bool is_write)
{
	const uintptr_t offset = address - (uintptr_t)heap.bytes;

	if (is_in_heap(address) && heap.states[offset / GRANULE] == GRANULE_FREED)
		schedule_fail(FAULT_FREED);
	for (size_t i = 0; is_write && i < size; i++) {
		if (!is_in_heap(address))
			note_static_write(address + i);
		else if (is_in_heap(address + i) && write_faults[offset + i] != FAULT_NONE)
			schedule_fail((enum fault)write_faults[offset + i]);
	}
}

static void
copy_image(struct heap_image *to, const struct heap_image *from)
{
	to->used = from->used;
	memcpy(to->bytes, from->bytes, from->used);
	memcpy(to->states, from->states, from->used / GRANULE);
}

void
heap_save(void)
{
	copy_image(&snapshot, &heap);
	for (size_t i = 0; i < static_count; i++)
		statics[i].saved = (uint8_t)peek(statics[i].address, 1);
}

void
heap_restore(void)
{
	copy_image(&heap, &snapshot);
	for (size_t i = 0; i < static_count; i++)
		poke(statics[i].address, 1, statics[i].saved);
}

uint32_t *
heap_words(size_t *count, const uint32_t **saved)
{
	*count = MIN(heap.used, snapshot.used) / sizeof(uint32_t);
	*saved = (const uint32_t *)(void *)snapshot.bytes;
	return (uint32_t *)(void *)heap.bytes;
}
