/* Reading and writing files, and questions about paths. */
#ifndef BASE_FILES_H
#define BASE_FILES_H

#include <stdio.h>
#include <sys/types.h>

#include "base/text.h"

/* Returns false with errno set if a write fails. */
bool write_all(int fd, const char *bytes, size_t count);
/* Appends what one read() gives, and returns as that does. The text stays NUL-terminated. */
ssize_t read_into_text(int fd, struct text *);
/* Everything from `fd` up to its end, with a NUL after it; `length` may be NULL. */
char *read_all(int fd, size_t *length);
/* The trimmed contents of a small file, as in /proc and /sys, or NULL. The path is a format. */
char *read_small_file(const char *format, ...) PRINTF_LIKE(1);
/* Sets a "cannot write" error with errno as its cause, and returns false. */
bool cannot_write(const char *path, struct error *);
/*
 * A draft is a temporary file that replaces `path` once it is complete. This creates one in the
 * same folder and with the same mode, following links. Returns its descriptor, or -1 with errno
 * set. The caller frees its name, `draft`, in both cases.
 */
int draft_open(const char *path, char **draft);
bool draft_publish(const char *draft, const char *path, struct error *);
/* If this fails, an older file is unchanged. "-", a device or a pipe is written to directly. */
bool save_file(const char *path, const char *bytes, size_t length, struct error *);
/* Tests beforehand that save_file() will work, so that a long run is not wasted. */
bool can_save_file(const char *path, struct error *);
bool is_standard_output(const char *path);
/* Whether it exists and is neither a regular file nor a folder, as a device or a pipe is. */
bool is_special_file(const char *path);
/* These two follow links, and are true only for regular files. */
bool is_same_file(const char *path, const char *other);
bool is_open_as(const char *path, int fd);
/* Whether both descriptors write to the same place, as they do after 2>&1. */
bool is_same_stream(int fd, int other);
/* Whether it is a folder, or ends in a slash. */
bool names_folder(const char *path);
bool is_directory(const char *path);
const char *path_last_part(const char *path);
/* The path without its last extension. */
char *path_stem(const char *path);
const char *temporary_directory(void);
/* An open file that has no name, or -1 with errno set. */
int open_scratch_file(void);

/* Reading a user's text file by lines. It takes LF, CRLF or CR and a BOM, and skips blank lines. */

enum { BYTES_PER_MIB = 1 << 20 };

struct lines {
	FILE *file;
	const char *path;
	char *text;       /* the current line, trimmed */
	size_t capacity;  /* of `text` */
	size_t limit_mib; /* the longest line allowed; 1 by default */
	size_t number;    /* counted from 1 */
	bool has_columns; /* set this to read tabs as semicolons, which are not trimmed */
	bool terminated;  /* false if the file ends in mid-line */
	bool has_nul;     /* `text` stops short at a NUL byte */
};

enum line_outcome { LINE_READ, LINE_END, LINE_ERROR };

FILE *open_input(const char *path, struct error *);
/* lines_close() will close the stream. */
struct lines lines_begin(FILE *, const char *path);
/* Reads the next line that isn't blank. */
enum line_outcome lines_next(struct lines *, struct error *);
void lines_close(struct lines *);

/* Puts "path:line: " before the message, and evaluates to false. */
#define fail_at_line(error, lines) fail_within(error, "%s:%zu", (lines)->path, (lines)->number)

#endif
