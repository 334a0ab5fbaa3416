/* Starts other programs, and collects their output. */
#include "base/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/files.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it */

enum { STREAM_COUNT = 1 + CHILD_OUTPUT_COUNT };

static bool
spawn(struct child *child, char *const *argv, const int *streams, struct error *error)
{
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	for (int i = 0; i < STREAM_COUNT; i++)
		posix_spawn_file_actions_adddup2(&actions, streams[i], i);
	const int cause = posix_spawnp(&child->pid, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return cause == 0 || fail_environment(error, "cannot run %s: %s", argv[0], strerror(cause));
}

static void
close_all(const int *fds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (fds[i] >= 0)
			close(fds[i]);
}

static bool
open_pipe(int *reader, int *writer, struct error *error)
{
	int ends[2];

	if (pipe(ends) != 0)
		return fail_environment(error, "cannot make a pipe: %s", strerror(errno));
	*reader = ends[0];
	*writer = ends[1];
	fcntl(*reader, F_SETFD, FD_CLOEXEC);
	fcntl(*writer, F_SETFD, FD_CLOEXEC);
	return true;
}

/*
 * The input is passed in a file, so that neither process can block on it. The output comes through
 * pipes, because a full disk or a size limit would truncate a file, and gnuplot would still exit
 * with status 0.
 */
bool
command_start(struct child *child, char *const *argv, const char *input, struct error *error)
{
	int streams[STREAM_COUNT] = {open_scratch_file(), -1, -1};
	const int file = streams[STDIN_FILENO];
	bool ok =
	    (file >= 0 && write_all(file, input, strlen(input)) && lseek(file, 0, SEEK_SET) == 0) ||
	    fail_environment(
		error, "cannot write a file in %s: %s", temporary_directory(), strerror(errno));

	*child = (struct child){.name = argv[0], .outputs = {-1, -1}};
	for (int i = 0; ok && i < CHILD_OUTPUT_COUNT; i++)
		ok = open_pipe(&child->outputs[i], &streams[STDOUT_FILENO + i], error);
	ok = ok && spawn(child, argv, streams, error);
	close_all(streams, STREAM_COUNT);
	if (!ok)
		close_all(child->outputs, CHILD_OUTPUT_COUNT);
	return ok;
}

/* Reads both pipes together until they close, since the child may be blocked on either. */
static bool
read_outputs(const struct child *child, struct text *texts)
{
	struct pollfd pipes[CHILD_OUTPUT_COUNT] = {{.fd = child->outputs[0], .events = POLLIN},
	    {.fd = child->outputs[1], .events = POLLIN}};

	while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
		const int ready = poll(pipes, CHILD_OUTPUT_COUNT, -1);

		if (ready < 0 && errno != EINTR)
			return false;
		for (int i = 0; ready > 0 && i < CHILD_OUTPUT_COUNT; i++) {
			if (pipes[i].revents == 0)
				continue;
			const ssize_t count = read_into_text(pipes[i].fd, &texts[i]);

			if (count < 0)
				return false;
			if (count == 0)
				pipes[i].fd = -1;
		}
	}
	return true;
}

bool
command_finish(struct child *child, struct command_result *result, struct error *error)
{
	struct text texts[CHILD_OUTPUT_COUNT] = {{0}};
	int cause = read_outputs(child, texts) ? 0 : errno;
	int status = 0;

	close_all(child->outputs, CHILD_OUTPUT_COUNT);
	while (waitpid(child->pid, &status, 0) < 0) {
		if (errno != EINTR) {
			cause = errno;
			break;
		}
	}
	result->output_length = texts[0].length;
	result->output = keep(text_take(&texts[0]));
	result->messages = string_trim(keep(text_take(&texts[1])));
	result->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
	result->succeeded = result->status == 0;
	return cause == 0 || fail_environment(error, "lost %s: %s", child->name, strerror(cause));
}

bool
command_run(
    char *const *argv, const char *input, struct command_result *result, struct error *error)
{
	struct child child;

	return command_start(&child, argv, input, error) && command_finish(&child, result, error);
}

const char *
command_in_path(const char *name)
{
	const struct strings folders =
	    strings_keep(strings_split(string_or(getenv("PATH"), "/bin:/usr/bin"), ':'));

	for (size_t i = 0; i < folders.count; i++) {
		const char *const file = string_kept(
		    "%s/%s", folders.items[i][0] != '\0' ? folders.items[i] : ".", name);

		if (access(file, X_OK) == 0 && !is_directory(file))
			return file;
	}
	return NULL;
}

bool
command_exists(const char *name, struct error *error)
{
	if (strchr(name, '/') != NULL)
		return (access(name, X_OK) == 0 && !is_directory(name)) ||
		    fail_input(error, "cannot run %s: %s", name,
			strerror(is_directory(name) ? EISDIR : errno));
	return command_in_path(name) != NULL ||
	    fail_input(error, "cannot run %s: it is not in PATH%s", name,
		strchr(name, ' ') != NULL ? "; for a shell's command line, use sh -c" : "");
}

bool
command_ran_out_of_space(const struct command_result *result)
{
	return strstr(result->messages, strerror(ENOSPC)) != NULL ||
	    strstr(result->messages, strerror(EDQUOT)) != NULL ||
	    strstr(result->messages, strerror(EFBIG)) != NULL;
}

char *
command_as_typed(char *const *argv)
{
	static const char plain[] =
	    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/%@";
	struct text line = {0};

	for (; *argv != NULL; argv++) {
		const char *const word = *argv;

		if (word[0] != '\0' && word[strspn(word, plain)] == '\0') {
			text_add_item(&line, " ", "%s", word);
			continue;
		}
		text_add_item(&line, " ", "'");
		for (const char *at = word; *at != '\0'; at++)
			text_add(&line, *at == '\'' ? "%c\\''" : "%c", *at);
		text_add(&line, "'");
	}
	return text_take(&line);
}
