/* Unpacks the built-in sources into a temporary folder, and runs recipe.sh there. */
#include "compile/recipe.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/embedded.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "build_info.h"
#include "measure/host/system.h"

/* The nftw() of musl goes no deeper than this. */
enum { MOST_OPEN_FOLDERS = 16 };
/* The shell's exit status for a program that it can't find. */
enum { STATUS_NOT_FOUND = 127 };

static const char NO_HEADER[] = "; give a missing header's folder with --cflags -IDIR, and if "
				"yours is C++, end its name in .hpp",
		  NO_LIBRARY[] = "; give a missing library's folder with --libs '-LDIR -lNAME'",
		  NO_SYMBOL[] =
		      "; give the source, object or library that has a missing symbol with --libs",
		  NO_LLD[] = "; with clang, C++ needs lld";

/* Advice for the messages of gcc, clang and their linkers. The first that matches is used. */
static const struct {
	const char *message, *advice;
} ADVICE[] = {{"cc1plus':", "; C++ needs g++"}, {"invalid linker name", NO_LLD},
    {"cannot find -l", NO_LIBRARY}, {"unable to find library", NO_LIBRARY},
    {"No such file or directory", NO_HEADER}, {"file not found", NO_HEADER},
    {"undefined reference", NO_SYMBOL}, {"undefined symbol", NO_SYMBOL},
    {"recompile with -fPIC", "; compile what --libs names with -fPIC"}};

static bool
write_file(const struct folder *folder, const char *name, const char *bytes, size_t length,
    struct error *error)
{
	char *const path = string_format("%s/%s", folder->path, name);

	for (char *at = path + strlen(folder->path) + 1; *at != '\0'; at++) {
		if (*at == '/') {
			*at = '\0';
			mkdir(path, 0700);
			*at = '/';
		}
	}
	const bool ok = save_file(path, bytes, length, error);

	free(path);
	return ok;
}

bool
folder_open(struct folder *folder, struct error *error)
{
	if (folder->path != NULL)
		return true;
	if (!system_runs_code_from(temporary_directory()))
		return fail_environment(error, "%s is mounted noexec; set TMPDIR to another folder",
		    temporary_directory());
	char *const path = keep(string_format("%s/lockbench.XXXXXX", temporary_directory()));

	/* Ctrl-C must not leave the folder behind. */
	interrupt_watch();
	folder->path = mkdtemp(path);
	if (folder->path == NULL)
		return fail_environment(error, "cannot make a folder in %s: %s; set TMPDIR",
		    temporary_directory(), strerror(errno));
	for (const struct embedded_file *file = EMBEDDED_FILES; file->path != NULL; file++)
		if (!string_ends_with(file->path, ".so") &&
		    !write_file(folder, file->path, file->text, embedded_size(file), error))
			return false;
	return true;
}

bool
folder_write(
    struct folder *folder, const char *name, const char *bytes, size_t length, struct error *error)
{
	return folder_open(folder, error) && write_file(folder, name, bytes, length, error);
}

static int
remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	(void)status, (void)type, (void)position;
	remove(path);
	return 0;
}

void
folder_remove(struct folder *folder)
{
	if (folder->path != NULL)
		nftw(folder->path, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
	folder->path = NULL;
}

struct strings
recipe_command(const struct folder *folder, const char *const words[4])
{
	/* We parse the tools' messages, which other locales translate or give curly quotes. */
	const char *const start[] = {"/bin/sh", "-c", "export LC_ALL=C && . \"$0\"",
	    string_kept("%s/bench/compile/recipe.sh", folder->path), folder->path, folder->path};
	struct strings argv = {0};

	for (size_t i = 0; i < COUNT_OF(start); i++)
		strings_add(&argv, "%s", start[i]);
	for (size_t i = 0; i < 4; i++)
		strings_add(&argv, "%s", string_or(words[i], ""));
	return argv;
}

bool
recipe_run(struct strings *argv, struct command_result *result, struct error *error)
{
	strings_take(argv, NULL);
	const bool ran = command_run(argv->items, "", result, error);

	strings_free(argv);
	return ran && uninterrupted(error);
}

bool
recipe_prepare(struct folder *folder, struct error *error)
{
	static bool is_same_compiler;
	struct command_result result;

	if (!folder_open(folder, error))
		return false;
	if (is_same_compiler)
		return true;
	struct strings argv = recipe_command(folder, (const char *[4]){"version"});

	if (!recipe_run(&argv, &result, error))
		return false;
	if (result.succeeded) {
		is_same_compiler = true;
	} else if (result.status == STATUS_NOT_FOUND) {
		error_set(error, ERROR_ENVIRONMENT,
		    "this needs the compiler that built lockbench: cannot run %s", BUILD_COMPILER);
	} else {
		error_set(error, ERROR_ENVIRONMENT,
		    "this needs the compiler that built lockbench, but %s has changed since then; "
		    "build lockbench again",
		    BUILD_COMPILER);
		snprintf(error->details, sizeof(error->details), "%s", result.messages);
	}
	return is_same_compiler;
}

const char *
recipe_refusal(const struct command_result *result)
{
	static const char prefix[] = "unseen: ";
	const char *cause = strstr(result->messages, prefix);

	if (cause == NULL)
		return NULL;
	cause += strlen(prefix);
	return string_kept("%.*s", (int)strcspn(cause, "\n"), cause);
}

static const char *
advice_for(const char *messages)
{
	for (size_t i = 0; i < COUNT_OF(ADVICE); i++)
		if (strstr(messages, ADVICE[i].message) != NULL)
			return ADVICE[i].advice;
	return "";
}

void
recipe_explain(
    const char *header, const char *tool, const struct command_result *result, struct error *error)
{
	const char *const refusal = tool != NULL ? recipe_refusal(result) : NULL;

	if (refusal != NULL) {
		error_set(error, ERROR_INPUT, "the %s can't run %s: %s", tool, header, refusal);
		return;
	}
	if (command_ran_out_of_space(result))
		error_set(error, ERROR_ENVIRONMENT,
		    "no room to compile %s in %s; set TMPDIR, or raise ulimit -f", header,
		    temporary_directory());
	else
		error_set(error, ERROR_INPUT, "%s: %sit does not compile%s", header,
		    tool != NULL ? string_kept("for the %s, ", tool) : "",
		    advice_for(result->messages));
	/* If the messages don't fit, end them after a whole line. */
	static const char more[] = "\n(The compiler's other messages are left out.)";
	const size_t room = sizeof(error->details) - sizeof(more);

	if ((size_t)snprintf(error->details, room, "%s", result->messages) >= room) {
		char *const last_break = strrchr(error->details, '\n');

		memcpy(last_break != NULL ? last_break : error->details + room - 1, more,
		    sizeof(more));
	}
}
