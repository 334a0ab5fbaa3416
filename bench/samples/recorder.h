/* Appends a run's records to its file, and keeps them in memory as a reader would. */
#ifndef SAMPLES_RECORDER_H
#define SAMPLES_RECORDER_H

#include <sys/types.h>

#include "samples/results.h"

struct recorder {
	char *path;
	char *draft; /* NULL, or where the records go until they can replace an older file */
	int fd, older_fd;
	bool made_file;
	off_t length;
	size_t line_count;
	struct results results;
};

/* With a folder or NULL for `path`, makes a new file there, named after the host and the time. */
bool recorder_open(struct recorder *, const char *path, bool replace, struct error *);
bool recorder_add(
    struct recorder *, const struct record_type *, const void *record, struct error *);
/* Marks the file as whole, and only then replaces an older one. */
bool recorder_finish(struct recorder *, struct error *);
/* Where the records of an unfinished run are. */
const char *recorder_file(const struct recorder *);
bool recorder_has_results(const struct recorder *);
/* Removes a file that it made, unless that has results. */
void recorder_free(struct recorder *);

#endif
