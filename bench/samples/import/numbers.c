/* One number a line, as for ministat. Lines of words may be headings; # starts a comment. */
#include <math.h>
#include <string.h>

#include "samples/import/importers.h"

/* Digits, perhaps in groups of three. No-break spaces and apostrophes only ever group digits. */
#define WHOLE_PART(mark) \
	"^[-+]?([0-9]*|[1-9][0-9]{0,2}((" mark \
	"|[_']|\xc2\xa0|\xe2\x80\xaf|\xe2\x80\x99)[0-9]{3})+)"
#define EXPONENT "([eE][-+]?[0-9]+)?$"
/* What a spreadsheet or a script writes for a run that has no figure. */
#define MISSING_NUMBER "^\"?(#(DIV/0|VALUE|REF|NUM|NAME|NULL)[!?]|#?N/?A|n/a|null|None)[\",;]*$"

struct number_reader {
	size_t counting_up;        /* lines that start "1,", "2,", "3,": a column of run numbers */
	size_t dotted, hundreds;   /* lines like "1.002", and like "998" */
	bool has_point, has_comma; /* as a decimal mark */
	bool headings_have_comma;  /* so that "1,5" may be two columns */
};

/* Takes off a comment, and what a spreadsheet puts round a single cell. */
static char *
bare_cell(const char *line)
{
	const char *const start = line + strspn(line, "\" \t");
	size_t length = strcspn(start, "#");

	while (length > 0 && strchr("\",; \t", start[length - 1]) != NULL)
		length--;
	return allocated(strndup(start, length));
}

double
number_value(const char *text, char decimal_mark)
{
	char *const plain = string_copy(text), *to = plain;

	for (; *text != '\0'; text++)
		if (*text == decimal_mark || strchr(DIGITS "eE+-", *text) != NULL)
			*to++ = (char)(*text == decimal_mark ? '.' : *text);
	*to = '\0';
	const double value = strtod(plain, NULL);

	free(plain);
	return value;
}

static bool
parse_number(struct number_reader *reader, const char *text, double *value, struct error *error)
{
	const bool fits_point = matches(text, WHOLE_PART(",") "(\\.[0-9]*)?" EXPONENT);
	const bool fits_comma = matches(text, WHOLE_PART("\\.") "(,[0-9]*)?" EXPONENT);

	*value = number_value(text, fits_point ? '.' : ',');
	if (!(fits_point || fits_comma) || !matches(text, "^[-+]?[.,]?[0-9]") ||
	    fabs(*value) >= 1e100)
		return fail_input(
		    error, "'%.80s' is not a number; give one a line, with no unit", text);
	if (fits_point && fits_comma && strchr(text, ',') != NULL)
		return fail_input(error,
		    "'%.80s' is ambiguous: the comma could mark thousands or decimals; drop it, or "
		    "use a point",
		    text);
	if (!fits_point && strchr(text, ',') != NULL && reader->headings_have_comma)
		return fail_input(
		    error, "'%.80s' looks like two columns; give one number a line", text);
	reader->has_point |= fits_point && strpbrk(text, ",.") != NULL;
	reader->has_comma |= !fits_point;
	if (reader->has_point && reader->has_comma)
		return fail_input(
		    error, "the file mixes decimal points and decimal commas; use points");
	return *value >= 0 || fail_input(error, "'%.80s' is negative, and so gives no ratio", text);
}

static bool
is_marked(const char *text)
{
	return matches(text, ":$|^[-=*~_]{2}");
}

/* "12 ms", "$12" and "NaN" are numbers gone wrong, and must not be skipped. */
static bool
is_heading(const char *text)
{
	char *end;

	(void)strtod(text, &end);
	return *end != '\0' && (matches(text, "^[^0-9]*([[:alpha:]]|$)") || is_marked(text));
}

static void
add_heading(struct number_reader *reader, struct text_log *log, const char *text, size_t line)
{
	struct logged_text *const logged = log_add_text(log, text, line);

	if (log->run_count == 0)
		reader->headings_have_comma =
		    strchr(text, ',') != NULL && strstr(text, ", ") == NULL;
	/* A line such as "ops 1234", or a word among the numbers, may have been meant as a run. */
	if (!is_marked(text) && (log->run_count > 0 || matches(text, "[0-9]$|^[^0-9]*[0-9]+\\.")))
		logged->warning_if_unused =
		    string_kept("%s:%zu: '%.80s' was skipped as a heading", log->path, line, text);
}

static bool
add_number(struct number_reader *reader, struct text_log *log, const char *text, size_t line,
    struct error *error)
{
	const size_t index = strtoul(text, NULL, 10);
	double value;

	reader->counting_up += text[strspn(text, DIGITS)] == ',' &&
	    (index == log->run_count || index == log->run_count + 1);
	reader->dotted += matches(text, "^[1-9]\\.[0-9]{3}$");
	reader->hundreds += matches(text, "^[0-9]{3}$");
	if (!parse_number(reader, text, &value, error))
		return fail_in_log(error, log, line);
	log_add_run(log, line);
	log_add_value(log, "value", value);
	return true;
}

bool
import_numbers(struct text_log *log, struct text_file file, struct error *error)
{
	struct number_reader reader = {0};

	each_item (const struct file_line, line, file.lines, file.count) {
		const char *const unquoted = line->raw + strspn(line->raw, "> \t");
		char *const cell = bare_cell(past_margin(unquoted));
		const bool is_blank = cell[0] == '\0' || string_starts_with(cell, "```");
		bool ok = true;

		if (matches(unquoted, MISSING_NUMBER))
			strings_add(&log->warnings, "%s:%zu: '%s' is no number, and was left out",
			    log->path, line->number, unquoted);
		else if (unquoted[0] == '#')
			log_add_text(log, unquoted, line->number);
		else if (!is_blank && is_heading(cell))
			add_heading(&reader, log, cell, line->number);
		else if (!is_blank)
			ok = add_number(&reader, log, cell, line->number, error);
		free(cell);
		if (!ok)
			return false;
	}
	if (log->run_count >= 3 && reader.counting_up == log->run_count)
		return fail_input(
		    error, "%s looks like two columns; give one number a line", log->path);
	if (reader.dotted > 0 && reader.hundreds > 0 &&
	    reader.dotted + reader.hundreds == log->run_count)
		return fail_input(error,
		    "%s is ambiguous: beside whole hundreds, its points could mark thousands; drop "
		    "them, or give every number decimals",
		    log->path);
	if (reader.has_comma)
		strings_add(&log->warnings, "%s: commas were read as decimal marks", log->path);
	return true;
}
