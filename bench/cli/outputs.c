#include "cli/outputs.h"

#include <string.h>
#include <unistd.h>

#include "base/files.h"

bool
may_write(const char *path, const struct arguments *arguments, struct error *error)
{
	return option_given(arguments, OPTION_FORCE) || access(path, F_OK) != 0 ||
	    fail_input(error, "%s exists; add --force to replace it", path);
}

const char *
output_path(const struct arguments *arguments, const char *origin, const char *suffix,
    const char *extension, struct error *error)
{
	if (option_given(arguments, OPTION_OUTPUT))
		return may_write(option_value(arguments, OPTION_OUTPUT), arguments, error) ?
		    option_value(arguments, OPTION_OUTPUT) :
		    NULL;
	const char *const stem = keep(path_stem(origin));
	const char *const dash = suffix[0] != '\0' ? "-" : "";
	const char *path = string_kept("%s%s%s.%s", stem, dash, suffix, extension);

	for (int copy = 2; !may_write(path, arguments, error); copy++)
		path = string_kept("%s%s%s-%d.%s", stem, dash, suffix, copy, extension);
	return path;
}

const char *
path_beside(const char *path, const char *old_extension, const char *extension)
{
	const size_t cut = string_ends_with(path, old_extension) ? strlen(old_extension) : 0;

	return string_kept("%.*s.%s", (int)(strlen(path) - cut), path, extension);
}
