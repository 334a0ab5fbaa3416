#ifndef BASE_FILES_H
#define BASE_FILES_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* False with errno set. */
bool write_all(int fd, const char *bytes, size_t count);
/* Everything from `fd` up to its end, with a NUL after it; `length` may be NULL. */
char *read_all(int fd, size_t *length);
/* The trimmed contents of a small file, as in /proc and /sys, or NULL. */
char *read_small_file(const char *path);
/* False, with errno as the cause. */
bool cannot_write(const char *path, struct error *);
/*
 * A new file beside the one that `path` leads to, and with its mode, to take its place once it is
 * whole. -1 with errno set. The caller frees `draft`, its name, either way.
 */
int draft_open(const char *path, char **draft);
bool draft_publish(const char *draft, const char *path, struct error *);
/* A failure leaves any older file as it was. "-", a device or a pipe is just written to. */
bool save_file(const char *path, const char *bytes, size_t length, struct error *);
/* So that a long run needn't end in that failure. */
bool could_save_file(const char *path, struct error *);
bool is_standard_output(const char *path);
/* Such as a device or a pipe. */
bool is_special_file(const char *path);
/* These two see through links, and hold only of regular files. */
bool is_same_file(const char *path, const char *other);
bool is_open_as(const char *path, int fd);
/* As after 2>&1. */
bool are_one_stream(int fd, int other);
/* It is one, or ends in a slash. */
bool names_folder(const char *path);
bool is_directory(const char *path);
const char *path_last_part(const char *path);
/* The path less its last extension. */
char *path_stem(const char *path);
const char *temporary_directory(void);
/* An open file that has no name, or -1 with errno set. */
int open_scratch_file(void);

#endif
