/* Allocation that never returns NULL: running out of memory ends the process with status 3. */
#ifndef BASE_ALLOC_H
#define BASE_ALLOC_H

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns its argument, or ends the process if that is NULL. */
void *allocated(void *memory) __attribute__((returns_nonnull));
void *alloc_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_aligned_zeroed(size_t alignment, size_t size) __attribute__((returns_nonnull));
void *alloc_one_more(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

#define new_array(type, count) ((type *)alloc_zeroed(count, sizeof(type)))

/*
 * Adds a zeroed element to an array and returns its address. Only this macro may grow the array.
 */
#define append(array, count) \
	((array) = alloc_one_more(array, count, sizeof(*(array))), &(array)[(count)++])

/* Loops over an array. An empty one may be NULL, and C forbids adding even 0 to NULL. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is one */
#define each_item(type, item, array, count) \
	for (type *item = (array); (item) != NULL && (item) < (array) + (count); (item)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Blocks of memory that are freed together. A zeroed arena is empty. */
struct arena {
	void **blocks;
	size_t count;
};

/* The arena becomes the owner of the memory. Returns the memory. */
void *arena_keep(struct arena *, void *memory);
void arena_take_all(struct arena *, struct arena *more);
void arena_free(struct arena *);

/*
 * keep() holds memory until the program exits. It is for small things such as names and messages,
 * and only one thread may use it.
 */
extern struct arena until_exit;
#define keep(memory) arena_keep(&until_exit, memory)

/* As qsort(), but an empty array may be NULL. */
#define sort_array(array, count, compare) \
	((count) > 1 ? qsort((void *)(array), count, sizeof(*(array)), compare) : (void)0)

/* -1, 0 or 1, as qsort wants. A difference could overflow, or be cut to 0 as an int. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
