/* Appends a run's records to its file, and keeps them in memory as a reader would. */
#ifndef SAMPLES_RECORDER_H
#define SAMPLES_RECORDER_H

#include "samples/results.h"

struct recorder {
	char *path;
	int fd;
	struct results results;
};

/* With a folder or NULL for `path`, makes a new file there, named after the host and the time. */
bool recorder_open(struct recorder *, const char *path, bool replace, struct error *);
bool recorder_add(
    struct recorder *, const struct record_type *, const void *record, struct error *);
/* Marks the file as whole. */
bool recorder_finish(struct recorder *, struct error *);
void recorder_free(struct recorder *);

#endif
