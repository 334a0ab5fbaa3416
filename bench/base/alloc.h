/* Allocation that never returns NULL: running out of memory ends the process with status 3. */
#ifndef BASE_ALLOC_H
#define BASE_ALLOC_H

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

void *allocated(void *memory) __attribute__((returns_nonnull));
void *alloc_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_aligned_zeroed(size_t alignment, size_t size) __attribute__((returns_nonnull));
void *alloc_one_more(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

#define new_array(type, count) ((type *)alloc_zeroed(count, sizeof(type)))

/* Adds a zeroed element to an array that only this macro has grown, and points to it. */
#define append(array, count) \
	((array) = alloc_one_more(array, count, sizeof(*(array))), &(array)[(count)++])

#endif
