#include "cli/say.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void
say(const char *format, ...)
{
	char line[2 * sizeof(((struct error *)NULL)->message)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	char *const printable = string_printable(line);

	fflush(stdout);
	fprintf(stderr, "lockbench: %s\n", printable);
	free(printable);
}

void
say_each(const char *prefix, struct strings *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		say("%s%s", prefix, lines->items[i]);
	strings_free(lines);
}
