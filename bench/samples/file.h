/* A results file on disk: reading it, writing it, and masking what is private in it. */
#ifndef SAMPLES_FILE_H
#define SAMPLES_FILE_H

#include <stdio.h>
#include <sys/types.h>

#include "samples/results.h"

/* read.c: from the file's lines to memory. */

/* The first line lists the scenarios, and there may be MAX_CELLS of them, of about 100 bytes. */
enum { RESULTS_LINE_LIMIT_MIB = 64 };

bool results_read(struct results *, const char *path, struct error *);
/* Closes the stream. */
bool results_read_stream(struct results *, FILE *, const char *path, struct error *);
/* Adds a line that is being written to the results, exactly as a reader of the file will. */
bool results_add_line(struct results *, const char *line, struct error *);

/* recorder.c: appends a run's records to its file, and keeps them in memory as a reader would. */

struct recorder {
	const char *path;
	char *draft; /* NULL, or where the records go until they can replace an older file */
	int fd;
	int older_fd; /* holds the lock on the older file while there is a draft */
	bool made_file;
	off_t length;
	size_t line_count;
	struct results results;
};

/* With a folder or NULL for `path`, makes a new file there, named after the host and the time. */
bool recorder_open(struct recorder *, const char *path, bool replace, struct error *);
/* The short form of a host's name that starts such a file's name. The caller frees it. */
char *host_for_file_name(const char *host);
bool recorder_add(
    struct recorder *, const struct record_type *, const void *record, struct error *);
/* Writes the "end" record, and only then replaces an older file. */
bool recorder_finish(struct recorder *, struct error *);
/* The file that holds the records of an unfinished run. */
const char *recorder_file(const struct recorder *);
bool recorder_has_results(const struct recorder *);
/* Also removes the file, if the recorder created it and it has no results. */
void recorder_free(struct recorder *);

/* masking.c: takes what is private out of a record, whichever release wrote it. */

/* Masks secrets and the home folder in every text, so a new field needs no code here. */
void mask_record(struct json_t *record);
/*
 * Replaces the host's name in commands and failures. This is done on reading, so the file keeps
 * the name.
 */
void hide_host_in_record(struct json_t *record, const char *host);

#endif
