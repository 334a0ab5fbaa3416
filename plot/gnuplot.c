#include "plot/gnuplot.h"

#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/command.h"
#include "base/files.h"

static const char INSTALL_HINT[] =
    "install gnuplot 5.2 or later with its cairo terminals (Debian: gnuplot-nox)";

static const char *
format_of(const char *path)
{
	static const char *const formats[] = {"svg", "png", "pdf", "gp"};
	const char *const dot = strrchr(path, '.');

	for (size_t i = 0; dot != NULL && i < COUNT_OF(formats); i++)
		if (strcasecmp(dot + 1, formats[i]) == 0)
			return formats[i];
	return NULL;
}

bool
gnuplot_check_path(const char *path, struct error *error)
{
	return format_of(path) != NULL ||
	    fail_input(
		error, "cannot tell the format of %s; end it in .svg, .png, .pdf or .gp", path);
}

static const char *
last_line(const char *text)
{
	const char *const newline = strrchr(text, '\n');

	return newline != NULL ? newline + 1 + strspn(newline + 1, " \t") : text;
}

char *
gnuplot_render(const char *program, const char *format, size_t *length, struct error *error)
{
	/* -d leaves out the user's start-up file. The picture comes back on standard output. */
	char name[] = "gnuplot", defaults[] = "-d", file[] = "/dev/stdin";
	char *const input = string_format("format = \"%s\"\n%s", format, program);
	struct command_result result;
	const bool ran =
	    command_run((char *const[]){name, defaults, file, NULL}, input, &result, error);

	free(input);
	if (!ran) {
		const struct error cause = *error;

		error_set(error, ERROR_ENVIRONMENT, "%s; %s", cause.message, INSTALL_HINT);
		return NULL;
	}
	char *const picture = result.succeeded && result.output_length > 0 ? result.output : NULL;

	*length = result.output_length;
	if (picture != NULL)
		result.output = NULL;
	else
		error_set(error, ERROR_ENVIRONMENT, "gnuplot could not draw the %s (%.200s); %s",
		    format, last_line(result.messages), INSTALL_HINT);
	command_result_free(&result);
	return picture;
}

bool
gnuplot_draw(const char *program, const char *path, struct error *error)
{
	const char *const format = format_of(path);
	size_t length = 0;

	if (format == NULL)
		return gnuplot_check_path(path, error);
	if (string_equal(format, "gp"))
		return save_file(path, program, strlen(program), error);
	char *const picture = gnuplot_render(program, format, &length, error);
	const bool ok = picture != NULL && save_file(path, picture, length, error);

	free(picture);
	return ok;
}
