/* Sources and units built into the program, so that it needs no folder of its own. */
#ifndef BASE_EMBEDDED_H
#define BASE_EMBEDDED_H

#include <stddef.h>

struct embedded_file {
	const char *path;
	const char *text, *end; /* a NUL comes after the end */
};

/* Ends with a NULL path. */
extern const struct embedded_file EMBEDDED_FILES[];

/* Each is NULL if there is none. */
const struct embedded_file *embedded_file(const char *path);
const char *embedded_text(const char *path);
size_t embedded_size(const struct embedded_file *);

#endif
