/* A lock's name in a run: "futex", "./my.h", or either with macros set, as in "./my.h:CAP=4". */
#ifndef SAMPLES_VARIANT_H
#define SAMPLES_VARIANT_H

#include "base/record.h"

extern const char IDENTIFIER_CHARS[];

struct variant {
	const char *base;
	struct pairs defines;
};

/* A word that names a file is that file, colons and all. The result lasts. */
struct variant variant_of(const char *word);
/* NULL if it isn't set. */
const char *variant_value(struct variant, const char *macro);
/* The word for it with the macro set to the value, or left alone if that is NULL. It lasts. */
const char *variant_with(struct variant, const char *macro, const char *value);
bool is_identifier(const char *);

#endif
