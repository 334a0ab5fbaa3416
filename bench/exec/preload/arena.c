/*
 * The library's allocator. It has a free list for each block size, in several shards so that
 * threads seldom contend. Freed blocks are reused, and never unmapped.
 */
#include "exec/preload/arena.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "exec/preload/internal.h"
#include "futex.h"

enum {
	CACHE_LINE = 64,
	LARGEST_EXACT = 8 * CACHE_LINE, /* larger sizes are rounded to a power of two */
	LARGEST_ALIGNMENT = 4096,
	CHUNK_BYTES = 256 * 1024,
	SIZE_COUNT = 32,
	SHARD_COUNT = 32,
	CHUNK_BUCKETS = 1024,
};
static const size_t LARGEST_BLOCK = (size_t)1 << 32;

struct free_block {
	struct free_block *next;
};

struct size_class {
	struct free_block *free;
	char *unused, *end;
};

struct shard {
	alignas(CACHE_LINE) struct lb_futex guard;
	struct size_class classes[SIZE_COUNT];
};

/*
 * The header of a mapping that is cut into blocks of one size. Rounding a block's address down to
 * CHUNK_BYTES finds it, and so the free list that the block returns to.
 */
struct chunk {
	struct shard *shard;
	struct size_class *size_class;
	size_t block_bytes;
	const struct chunk *next;
};

static struct shard shards[SHARD_COUNT];
static const struct chunk *_Atomic chunks[CHUNK_BUCKETS]; /* a hash table, by address */
static _Thread_local size_t allocated_bytes;

void *
arena_map(size_t bytes)
{
	void *const memory =
	    mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		process_fail("ran out of memory: the hooks could not map %zu KiB more (errno %d)",
		    bytes >> 10, errno);
	return memory;
}

void *
arena_remap(void *old, size_t bytes)
{
	if (old != NULL)
		munmap(old, bytes);
	return arena_map(bytes);
}

static void
add_chunk(struct shard *shard, struct size_class *size_class, size_t block_bytes)
{
	const size_t first = MIN(block_bytes & -block_bytes, LARGEST_ALIGNMENT);
	const size_t bytes = roundup(first + block_bytes, (size_t)CHUNK_BYTES);
	char *const mapped = arena_map(bytes + CHUNK_BYTES);
	/* Use the highest aligned address, so that the kernel can merge adjacent mappings. */
	const size_t skipped = CHUNK_BYTES - (uintptr_t)mapped % CHUNK_BYTES;
	char *const start = mapped + skipped;

	munmap(mapped, skipped);
	if (skipped < CHUNK_BYTES)
		munmap(start + bytes, CHUNK_BYTES - skipped);
	struct chunk *const chunk = (struct chunk *)start;

	*chunk = (struct chunk){shard, size_class, block_bytes, NULL};
	while (!atomic_compare_exchange_weak(
	    &chunks[(uintptr_t)start / CHUNK_BYTES % CHUNK_BUCKETS], &chunk->next, chunk))
		continue;
	size_class->unused = start + first;
	size_class->end = start + bytes;
}

void *
arena_malloc(size_t bytes)
{
	struct shard *const shard = &shards[this_thread.id % SHARD_COUNT];
	struct size_class *size_class = shard->classes;
	size_t block_bytes = CACHE_LINE;

	if (bytes > LARGEST_BLOCK)
		process_fail("asked for over 4 GiB at once");
	for (; block_bytes < bytes; size_class++)
		block_bytes += block_bytes < LARGEST_EXACT ? CACHE_LINE : block_bytes;
	allocated_bytes += block_bytes;

	lb_futex_acquire(&shard->guard, NULL);
	struct free_block *const reused = size_class->free;
	char *fresh = NULL;

	if (reused != NULL) {
		size_class->free = reused->next;
	} else {
		if ((size_t)(size_class->end - size_class->unused) < block_bytes)
			add_chunk(shard, size_class, block_bytes);
		fresh = size_class->unused;
		size_class->unused += block_bytes;
	}
	lb_futex_release(&shard->guard, NULL);
	return reused != NULL ? memset(reused, 0, block_bytes) : fresh;
}

void
arena_free(void *memory)
{
	struct free_block *const block = memory;

	if (block == NULL)
		return;
	const struct chunk *const chunk =
	    (const struct chunk *)((char *)block - (uintptr_t)block % CHUNK_BYTES);

	lb_futex_acquire(&chunk->shard->guard, NULL);
	block->next = chunk->size_class->free;
	chunk->size_class->free = block;
	lb_futex_release(&chunk->shard->guard, NULL);
}

size_t
arena_allocated_bytes(void)
{
	return allocated_bytes;
}

void
arena_reset_after_fork(void)
{
	memset(shards, 0, sizeof(shards));
}

/* NULL if the memory did not come from this allocator. */
static const struct chunk *
chunk_of(const void *memory)
{
	const uintptr_t number = (uintptr_t)memory / CHUNK_BYTES;
	const struct chunk *chunk = chunks[number % CHUNK_BUCKETS];

	while (chunk != NULL && (uintptr_t)chunk / CHUNK_BYTES != number)
		chunk = chunk->next;
	return chunk;
}

void
arena_free_any(void *memory)
{
	if (chunk_of(memory) != NULL)
		arena_free(memory);
	else if (memory != NULL)
		free(memory);
}

void *
arena_realloc(void *memory, size_t bytes)
{
	if (memory == NULL)
		return arena_malloc(bytes);
	const struct chunk *const chunk = chunk_of(memory);

	if (chunk == NULL)
		return realloc(memory, bytes);
	if (bytes <= chunk->block_bytes)
		return memory;
	void *const larger = memcpy(arena_malloc(bytes), memory, chunk->block_bytes);

	arena_free(memory);
	return larger;
}

void *
arena_reallocarray(void *memory, size_t count, size_t size)
{
	size_t bytes;

	return __builtin_mul_overflow(count, size, &bytes) ? NULL : arena_realloc(memory, bytes);
}

char *
arena_strndup(const char *text, size_t most)
{
	const size_t length = strnlen(text, most);

	return memcpy(arena_malloc(length + 1), text, length);
}

char *
arena_strdup(const char *text)
{
	return arena_strndup(text, strlen(text));
}

void *
arena_calloc(size_t count, size_t size)
{
	return arena_reallocarray(NULL, count, size);
}

void *
arena_aligned_alloc(size_t alignment, size_t bytes)
{
	return alignment > 0 && alignment <= LARGEST_ALIGNMENT ?
	    arena_malloc(roundup(bytes, alignment)) :
	    NULL;
}

int
arena_posix_memalign(void **memory, size_t alignment, size_t bytes)
{
	*memory = arena_aligned_alloc(alignment, bytes);
	return *memory != NULL ? 0 : ENOMEM;
}
