/* Reads and writes whole files, replaces files safely, and answers questions about paths. */
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

bool
write_all(int fd, const char *bytes, size_t count)
{
	while (count > 0) {
		const ssize_t written = write(fd, bytes, count);

		if (written < 0 && errno != EINTR)
			return false;
		if (written > 0) {
			bytes += written;
			count -= (size_t)written;
		}
	}
	return true;
}

ssize_t
read_into_text(int fd, struct text *text)
{
	enum { LEAST_ROOM = 1024 };
	ssize_t count;

	if (text->capacity < text->length + LEAST_ROOM) {
		text->capacity = 2 * text->length + LEAST_ROOM;
		text->chars = allocated(realloc(text->chars, text->capacity));
	}
	do
		count = read(fd, text->chars + text->length, text->capacity - text->length - 1);
	while (count < 0 && errno == EINTR);
	text->length += count > 0 ? (size_t)count : 0;
	text->chars[text->length] = '\0';
	return count;
}

char *
read_all(int fd, size_t *length)
{
	struct text all = {0};

	while (read_into_text(fd, &all) > 0)
		continue;
	if (length != NULL)
		*length = all.length;
	return all.chars;
}

char *
read_small_file(const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	const int length = vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	const int fd = (size_t)length < sizeof(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return NULL;
	char *const contents = read_all(fd, NULL);

	close(fd);
	return string_trim(contents);
}

bool
cannot_write(const char *path, struct error *error)
{
	return fail_environment(error, "cannot write %s: %s",
	    is_standard_output(path) ? "the output" : path, strerror(errno));
}

/* The result is kept until exit. */
static const char *
follow_links(const char *path)
{
	return string_or(keep(realpath(path, NULL)), path);
}

static mode_t
mode_to_keep(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0)
		return status.st_mode & 0777;
	const mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

int
draft_open(const char *path, char **draft)
{
	const mode_t mode = mode_to_keep(path);

	*draft = string_format("%s.part-XXXXXX", follow_links(path));
	const int fd = mkstemp(*draft);

	if (fd >= 0) {
		fchmod(fd, mode);
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	}
	return fd;
}

bool
draft_publish(const char *draft, const char *path, struct error *error)
{
	return rename(draft, follow_links(path)) == 0 || cannot_write(path, error);
}

/* A network file system may report a full disk only at the close. */
static bool
write_and_close(int fd, const char *path, const char *bytes, size_t length, struct error *error)
{
	if (fd < 0)
		return cannot_write(path, error);
	const bool ok = write_all(fd, bytes, length) || cannot_write(path, error);

	return (close(fd) == 0 || cannot_write(path, error)) && ok;
}

bool
save_file(const char *path, const char *bytes, size_t length, struct error *error)
{
	if (is_standard_output(path))
		return write_all(STDOUT_FILENO, bytes, length) || cannot_write(path, error);
	if (is_special_file(path))
		return write_and_close(open(path, O_WRONLY), path, bytes, length, error);
	char *draft;
	const int fd = draft_open(path, &draft);
	const bool ok =
	    write_and_close(fd, path, bytes, length, error) && draft_publish(draft, path, error);

	if (!ok && fd >= 0)
		unlink(draft);
	free(draft);
	return ok;
}

bool
can_save_file(const char *path, struct error *error)
{
	char *draft = NULL;

	if (is_special_file(path))
		return true;
	const int fd = draft_open(path, &draft);
	const bool ok = fd >= 0 || cannot_write(path, error);

	if (ok) {
		close(fd);
		unlink(draft);
	}
	free(draft);
	return ok;
}

bool
is_standard_output(const char *path)
{
	return string_equal(path, "-");
}

bool
is_special_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static bool
is_same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool
is_path_of(const char *path, const struct stat *file)
{
	struct stat status;

	return S_ISREG(file->st_mode) && stat(path, &status) == 0 && is_same_inode(&status, file);
}

bool
is_same_file(const char *path, const char *other)
{
	struct stat file;

	return stat(other, &file) == 0 && is_path_of(path, &file);
}

bool
is_same_stream(int fd, int other)
{
	struct stat a, b;

	return fstat(fd, &a) == 0 && fstat(other, &b) == 0 && is_same_inode(&a, &b);
}

bool
is_open_as(const char *path, int fd)
{
	struct stat file;

	return fstat(fd, &file) == 0 && is_path_of(path, &file);
}

bool
names_folder(const char *path)
{
	return is_directory(path) || string_ends_with(path, "/");
}

bool
is_directory(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

char *
path_stem(const char *path)
{
	char *const stem = string_copy(path);
	char *const dot = strrchr(stem, '.');

	if (dot != NULL && dot != stem && dot[-1] != '/' && strchr(dot, '/') == NULL)
		*dot = '\0';
	return stem;
}

const char *
temporary_directory(void)
{
	const char *const chosen = getenv("TMPDIR");

	return chosen != NULL && chosen[0] != '\0' ? chosen : "/tmp";
}

int
open_scratch_file(void)
{
	char path[PATH_MAX];

	/* If this cuts the name short, mkstemp() refuses it. */
	snprintf(path, sizeof(path), "%s/lockbench.XXXXXX", temporary_directory());
	const int fd = mkstemp(path);

	if (fd >= 0) {
		unlink(path);
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	}
	return fd;
}

const char *
path_last_part(const char *path)
{
	const char *const slash = strrchr(path, '/');

	return slash != NULL ? slash + 1 : path;
}
