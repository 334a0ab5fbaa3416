#include "base/command.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/files.h"
#include "base/text.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it */

static bool
spawn(struct child *child, char *const *argv, struct error *error)
{
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	for (int i = 0; i < CHILD_STREAM_COUNT; i++)
		posix_spawn_file_actions_adddup2(&actions, child->streams[i], i);
	const int cause = posix_spawnp(&child->pid, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return cause == 0 || fail_environment(error, "cannot run %s: %s", argv[0], strerror(cause));
}

static void
close_streams(const struct child *child)
{
	for (int i = 0; i < CHILD_STREAM_COUNT; i++)
		if (child->streams[i] >= 0)
			close(child->streams[i]);
}

bool
command_start(struct child *child, char *const *argv, const char *input, struct error *error)
{
	int *const streams = child->streams;
	bool ok = true;

	child->name = argv[0];
	/* Files, unlike pipes, can't fill up and stall either side. */
	for (int i = 0; i < CHILD_STREAM_COUNT; i++)
		ok = (streams[i] = open_scratch_file()) >= 0 && ok;
	if (!ok || !write_all(streams[STDIN_FILENO], input, strlen(input)))
		ok = fail_environment(
		    error, "cannot write a file in %s: %s", temporary_directory(), strerror(errno));
	if (ok) {
		lseek(streams[STDIN_FILENO], 0, SEEK_SET);
		ok = spawn(child, argv, error);
	}
	if (!ok)
		close_streams(child);
	return ok;
}

bool
command_finish(struct child *child, struct command_result *result, struct error *error)
{
	const int *const streams = child->streams;
	int status = 0;
	bool ok = true;

	while (ok && waitpid(child->pid, &status, 0) < 0)
		ok = errno == EINTR ||
		    fail_environment(error, "lost %s: %s", child->name, strerror(errno));
	if (ok) {
		lseek(streams[STDOUT_FILENO], 0, SEEK_SET);
		lseek(streams[STDERR_FILENO], 0, SEEK_SET);
		result->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
		result->succeeded = result->status == 0;
		result->output = read_all(streams[STDOUT_FILENO], &result->output_length);
		result->messages = string_trim(read_all(streams[STDERR_FILENO], NULL));
	}
	close_streams(child);
	return ok;
}

bool
command_run(
    char *const *argv, const char *input, struct command_result *result, struct error *error)
{
	struct child child;

	return command_start(&child, argv, input, error) && command_finish(&child, result, error);
}

void
command_result_free(struct command_result *result)
{
	free(result->output);
	free(result->messages);
}

bool
command_exists(const char *name, struct error *error)
{
	const char *const path = getenv("PATH");

	if (strchr(name, '/') != NULL)
		return (access(name, X_OK) == 0 && !is_directory(name)) ||
		    fail_input(error, "cannot run %s: %s", name,
			strerror(is_directory(name) ? EISDIR : errno));
	struct strings folders = strings_split(path != NULL ? path : "/bin:/usr/bin", ':');
	bool found = false;

	for (size_t i = 0; !found && i < folders.count; i++) {
		char *const file = string_format(
		    "%s/%s", folders.items[i][0] != '\0' ? folders.items[i] : ".", name);

		found = access(file, X_OK) == 0 && !is_directory(file);
		free(file);
	}
	strings_free(&folders);
	return found ||
	    fail_input(error, "cannot run %s: it is not in PATH%s", name,
		strchr(name, ' ') != NULL ? "; for a shell's command line, use sh -c" : "");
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
