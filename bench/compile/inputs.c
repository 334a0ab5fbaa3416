/* Records the hash of each file of the user's that goes into a unit, and prepares --libs. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/files.h"
#include "compile/sources.h"

/* FreeBSD's libmd has other names than OpenBSD's libc and the portable libmd. */
#ifdef __FreeBSD__
#include <sha256.h>
#define SHA256Data SHA256_Data
#else
#include <sha2.h>
#endif

char *
sha256_hex(const char *bytes, size_t length)
{
	return allocated(SHA256Data((const uint8_t *)bytes, length, NULL));
}

static bool
is_recorded(const struct compile_inputs *inputs, const char *path)
{
	for (size_t i = 0; i < inputs->file_count; i++)
		if (string_equal(inputs->files[i].path, path))
			return true;
	return false;
}

char *
compile_inputs_read(
    struct compile_inputs *inputs, const char *path, size_t most_mib, struct error *error)
{
	const int fd = open(path, O_RDONLY | O_NONBLOCK);
	struct stat status;
	char *text = NULL;
	size_t length = 0;

	if (fd < 0 || fstat(fd, &status) != 0)
		error_set(error, ERROR_INPUT, "%s: cannot read it: %s", path, strerror(errno));
	else if (!S_ISREG(status.st_mode) || (size_t)status.st_size > most_mib * BYTES_PER_MIB)
		error_set(
		    error, ERROR_INPUT, "%s: it is not a file of at most %zu MiB", path, most_mib);
	else
		text = read_all(fd, &length);
	if (fd >= 0)
		close(fd);
	if (text != NULL && !is_recorded(inputs, path))
		*append(inputs->files, inputs->file_count) =
		    (struct source_record){string_kept("%s", path), keep(sha256_hex(text, length))};
	return text;
}

static bool
record_file(struct compile_inputs *inputs, const char *path, struct error *error)
{
	if (is_recorded(inputs, path))
		return true;
	char *const bytes = compile_inputs_read(inputs, path, LARGEST_INPUT_MIB, error);
	const bool ok = bytes != NULL;

	free(bytes);
	return ok;
}

/* The option's value if the word at `index` holds it, as in -Ldir or -L dir; or NULL. */
static const char *
value_at(const struct strings *words, size_t index, const char *option)
{
	const char *const word = words->items[index];

	if (index > 0 && string_equal(words->items[index - 1], option))
		return word;
	return string_starts_with(word, option) && !string_equal(word, option) ?
	    word + strlen(option) :
	    NULL;
}

bool
compile_inputs_record_system_file(
    struct compile_inputs *inputs, const char *path, struct error *error)
{
	/* gcc resolves these paths, where that makes them shorter. */
	char *const file = realpath(path, NULL);
	bool is_users = false;

	for (size_t i = 0; file != NULL && !is_users && i < inputs->cflags.count; i++) {
		const char *const given = string_or(value_at(&inputs->cflags, i, "-isystem"),
		    value_at(&inputs->cflags, i, "-idirafter"));
		char *const folder = given != NULL ? realpath(given, NULL) : NULL;

		is_users = folder != NULL && string_starts_with(file, folder) &&
		    file[strlen(folder)] == '/';
		free(folder);
	}
	free(file);
	return !is_users || record_file(inputs, path, error);
}

/* A unit must find the library again when it is loaded, from whatever folder. */
static void
add_run_path(struct text *list, const char *folder)
{
	char *const absolute = realpath(folder, NULL);

	if (absolute != NULL)
		text_add(list, "-Xlinker\n-rpath\n-Xlinker\n%s\n", absolute);
	free(absolute);
}

/* Searches for the library as the linker will, but only in the folders of -L. */
static bool
record_library(struct compile_inputs *inputs, const char *name, struct error *error)
{
	static const char *const suffixes[] = {"so", "dylib", "a"};

	for (size_t i = 0; i < inputs->libs.count; i++) {
		const char *const folder = value_at(&inputs->libs, i, "-L");

		for (size_t j = 0; folder != NULL && j < COUNT_OF(suffixes); j++) {
			const char *const path = name[0] == ':' ?
			    string_kept("%s/%s", folder, name + 1) :
			    string_kept("%s/lib%s.%s", folder, name, suffixes[j]);

			if (access(path, F_OK) == 0)
				return record_file(inputs, path, error);
		}
	}
	return true;
}

/* Adds one word of --libs to the list for the recipe, and records the file that it names. */
static bool
list_word(struct compile_inputs *inputs, size_t index, struct text *list, struct error *error)
{
	const struct strings *const libs = &inputs->libs;
	const char *const word = libs->items[index];
	const char *const folder = value_at(libs, index, "-L");
	const char *const library = value_at(libs, index, "-l");
	const bool is_file = word[0] != '-' && folder == NULL && library == NULL &&
	    value_at(libs, index, "-framework") == NULL &&
	    value_at(libs, index, "-Xlinker") == NULL;

	if (strchr(word, '\n') != NULL)
		return fail_input(error, "a word has a line break in it");
	if (is_file && (string_ends_with(word, ".so") || strstr(word, ".so.") != NULL)) {
		const char *const parent =
		    string_kept("%.*s.", (int)(path_last_part(word) - word), word);
		const char *const absolute = keep(realpath(parent, NULL));

		/* A library with no soname is loaded by the path that it was linked by. */
		text_add(list, "%s/%s\n", string_or(absolute, parent), path_last_part(word));
		add_run_path(list, parent);
	} else {
		text_add(list, "%s\n", word);
		if (folder != NULL)
			add_run_path(list, folder);
	}
	if (library != NULL)
		return record_library(inputs, library, error);
	return !is_file || record_file(inputs, word, error);
}

bool
compile_inputs_write_libs(struct compile_inputs *inputs, struct folder *folder, struct error *error)
{
	struct text list = {0};
	bool ok = true;

	if (inputs->has_own_header)
		return true;
	for (size_t i = 0; ok && i < inputs->libs.count; i++)
		ok = list_word(inputs, i, &list, error) || fail_within(error, "--libs");
	ok = ok && folder_write(folder, "own/libs", string_or(list.chars, ""), list.length, error);
	inputs->has_own_header = ok;
	free(list.chars);
	return ok;
}

void
compile_inputs_describe(const struct compile_inputs *inputs, struct run_record *run)
{
	run->sources = inputs->files;
	run->source_count = inputs->file_count;
	run->cflags = inputs->cflags;
	run->libs = inputs->libs;
}
