/* All of the user's that goes into units beside a header, and the record of every such file. */
#ifndef UNITS_INGREDIENTS_H
#define UNITS_INGREDIENTS_H

#include "samples/run.h"
#include "units/folder.h"

enum { MIB = 1 << 20, LARGEST_INGREDIENT = 1024 * MIB };

/* Zeroed, there are none. */
struct ingredients {
	struct strings cflags, libs;
	struct source_record *files;
	size_t file_count;
	bool are_laid_out;
};

/* Reads a file, and records its hash the first time. NULL on an error. */
char *ingredients_read(struct ingredients *, const char *path, size_t most_bytes, struct error *);
bool ingredients_record(struct ingredients *, const char *path, struct error *);
/* Whether the compiler calls the file the system's only because --cflags says so. */
bool ingredients_claim(const struct ingredients *, const char *system_file);
/* Lists --libs for the recipe, once. */
bool ingredients_lay_out(struct ingredients *, struct folder *, struct error *);
void ingredients_describe(const struct ingredients *, struct run_record *);
void ingredients_free(struct ingredients *);

#endif
