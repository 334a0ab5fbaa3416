/* Running another program by argument vector, so that no shell reads a user's text. */
#ifndef BASE_COMMAND_H
#define BASE_COMMAND_H

#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"

/* Its texts are kept until exit. */
struct command_result {
	bool succeeded;
	int status; /* its exit status, or -1 after a signal */
	char *output;
	size_t output_length;
	char *messages; /* its standard error */
};

enum { CHILD_OUTPUT_COUNT = 2 };

struct child {
	const char *name;
	pid_t pid;
	int outputs[CHILD_OUTPUT_COUNT]; /* pipes from its standard output and error */
};

/* command_run() in two steps, so that several commands can run at once. */
bool command_start(struct child *, char *const *argv, const char *input, struct error *);
bool command_finish(struct child *, struct command_result *, struct error *);
/* Runs the command with `input` as its standard input. False only if it could not be run. */
bool command_run(char *const *argv, const char *input, struct command_result *, struct error *);
/* Whether its standard error mentions a full disk, a quota or a limit on file size. */
bool command_ran_out_of_space(const struct command_result *);
/* The path of the program with this name in PATH, or NULL. The string is kept until exit. */
const char *command_in_path(const char *name);
/* Whether execvp() would find a program of this name. */
bool command_exists(const char *name, struct error *);
/* The words as they would be typed into a shell. */
char *command_as_typed(char *const *argv);

#endif
