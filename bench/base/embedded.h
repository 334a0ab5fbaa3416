/* Source files built into the program, so that it needs no folder of its own. */
#ifndef BASE_EMBEDDED_H
#define BASE_EMBEDDED_H

struct embedded_file {
	const char *path, *text;
};

/* Ends with a NULL path. */
extern const struct embedded_file EMBEDDED_FILES[];

/* NULL if there is none. */
const char *embedded_text(const char *path);

#endif
