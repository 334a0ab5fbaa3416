/* The headers that go into units: takes in a user's, and tells the compiler of either sort. */
#ifndef UNITS_SOURCES_H
#define UNITS_SOURCES_H

#include "samples/run.h"
#include "units/catalogue.h"
#include "units/folder.h"

struct header {
	enum role role;
	char *name;   /* as typed */
	char *word;   /* stands for it in the names of files */
	char *file;   /* within the folder */
	char *symbol; /* the prefix of a lock's names */
};

/* Zeroed, there are none. */
struct sources {
	struct source_record *items;
	struct header *headers;
	size_t count, header_count;
	struct strings notes; /* for the user */
};

/* Reads a user's once, however often it is compiled. Good until the next call; NULL on an error. */
const struct header *sources_header(
    struct sources *, struct folder *, enum role, const char *name, struct error *);
void header_add_flags(const struct header *, struct strings *flags);
void sources_free(struct sources *);

#endif
