/* Runs gnuplot on a script, and saves or returns the picture. */
#include "plot/plot.h"

#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/command.h"
#include "base/files.h"

const char GNUPLOT_CAIRO_HINT[] =
    "PNG and PDF take its cairo terminals (Debian: gnuplot-nox; OpenBSD: not the no_x11 flavour)";
static const char INSTALL_HINT[] = "install gnuplot 5.2 or later (Debian: gnuplot-nox)";

static const char *
format_of(const char *path)
{
	static const char *const formats[] = {"svg", "png", "pdf", "gp"};
	const char *const dot = strrchr(path, '.');

	if (is_standard_output(path))
		return "svg";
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

/* The caller frees `result`, whatever the outcome. */
static enum drawing
render(const char *script, const char *format, struct command_result *result, struct error *error)
{
	/* -d leaves out the user's start-up file. The picture comes back on standard output. */
	char name[] = "gnuplot", defaults[] = "-d", file[] = "/dev/stdin";

	if (!command_run((char *const[]){name, defaults, file, NULL},
		string_kept("format = \"%s\"\n%s", format, script), result, error)) {
		if (command_in_path(name) == NULL)
			error_set(error, ERROR_ENVIRONMENT,
			    "cannot run gnuplot: it is not in PATH; %s", INSTALL_HINT);
		return DRAWING_FAILED;
	}
	if (result->succeeded && result->output_length > 0)
		return DRAWING_DONE;
	if (!string_equal(format, "svg") &&
	    strstr(result->messages, "unknown or ambiguous terminal type") != NULL) {
		error_set(error, ERROR_ENVIRONMENT, "this gnuplot can draw an .svg, but no .%s; %s",
		    format, GNUPLOT_CAIRO_HINT);
		return DRAWING_LACKS_TERMINAL;
	}
	error_set(error, ERROR_ENVIRONMENT, "gnuplot could not draw the %s (%.200s); %s", format,
	    last_line(result->messages), INSTALL_HINT);
	return DRAWING_FAILED;
}

char *
gnuplot_svg(const char *script, struct error *error)
{
	struct command_result result;

	return render(script, "svg", &result, error) == DRAWING_DONE ? string_copy(result.output) :
								       NULL;
}

enum drawing
gnuplot_draw(const char *script, const char *path, struct error *error)
{
	const char *const format = format_of(path);
	struct command_result result;

	if (!gnuplot_check_path(path, error))
		return DRAWING_FAILED;
	if (string_equal(format, "gp"))
		return save_file(path, script, strlen(script), error) ? DRAWING_DONE :
									DRAWING_FAILED;
	enum drawing drawing = render(script, format, &result, error);

	if (drawing == DRAWING_DONE && !save_file(path, result.output, result.output_length, error))
		drawing = DRAWING_FAILED;
	return drawing;
}
