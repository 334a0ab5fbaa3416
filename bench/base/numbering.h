/* Numbers keys 0, 1, 2... in the order first seen, in constant time. */
#ifndef BASE_NUMBERING_H
#define BASE_NUMBERING_H

#include <stdint.h>

#include "base/text.h"

/* Zeroed, it is empty. */
struct numbering {
	struct json_t *table;
	size_t count;
};

/* The key is formatted as by printf. A new one gets the number that `count` had. */
size_t numbering_add(struct numbering *, const char *format, ...) PRINTF_LIKE(2);
/* SIZE_MAX if it has none. */
size_t numbering_find(const struct numbering *, const char *key);
void numbering_free(struct numbering *);

#endif
