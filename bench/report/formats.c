/* Prints a table as aligned text, Markdown, HTML, CSV or JSON. */
#include <jansson.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "report/table.h"

/*
 * What people see in a cell, or the column's heading if there are no values. A number is written
 * into `room`, since a table may have a million of them.
 */
static const char *
cell_text(const struct table *table, const struct value *values, size_t index, struct phrase *room)
{
	const struct column *const column = &table->columns[index];

	if (values == NULL)
		return column->heading;
	if (values[index].text != NULL || column->show == NULL)
		return string_or(values[index].text, "");
	if (!isfinite(values[index].number))
		return "-";
	*room = column->show(values[index].number);
	return room->chars;
}

/* Aligned text and Markdown. */

/* Sentences are wrapped to fit an email. A very wide cell doesn't widen its column. */
enum { MAIL_WIDTH = 72, SCREEN_WIDTH = 100, WIDEST_COLUMN = 60 };
/* After this many rows, the next group repeats the headings, so that they stay on the screen. */
enum { ROWS_UNDER_HEADINGS = 18 };

struct text_layout {
	const struct table *table;
	bool markdown;
	size_t *widths; /* 0 for a hidden column */
	FILE *out;
	bool started;    /* something has been printed */
	const char *gap; /* between columns */
};

/* The caller frees it. */
static char *
escaped(const struct text_layout *layout, const char *text)
{
	char *const printable = string_printable(text);
	struct text safe = {0};

	if (!layout->markdown)
		return printable;
	for (const char *at = printable; *at != '\0'; at++)
		text_add(&safe, strchr("\\`*_[]<>|&~#$", *at) != NULL ? "\\%c" : "%c", *at);
	free(printable);
	return text_take(&safe);
}

/* Sets the widths, and narrows the gap between columns if the table would be too wide. */
static void
lay_out(struct text_layout *layout)
{
	const struct table *const table = layout->table;
	struct phrase room;
	size_t total = 0;

	for (size_t i = 0; i < table->column_count; i++) {
		if (!table_shows_column(table, i))
			continue;
		size_t width = MAX(string_width(table->columns[i].heading), 1);

		each_item (const struct table_line, line, table->lines, table->line_count) {
			if (line->values == NULL)
				continue;
			char *const text =
			    escaped(layout, cell_text(table, line->values, i, &room));

			width = MAX(width, string_width(text));
			free(text);
		}
		layout->widths[i] = MIN(width, WIDEST_COLUMN);
		total += layout->widths[i] + (total > 0 ? 2 : 0);
	}
	if (!layout->markdown && total > (table->is_for_mail ? MAIL_WIDTH : SCREEN_WIDTH))
		layout->gap = " ";
}

static void
print_text_row(const struct text_layout *layout, const struct value *values)
{
	const char *separator = layout->markdown ? "| " : "";
	struct text line = {0};
	struct phrase room;

	for (size_t i = 0; i < layout->table->column_count; i++) {
		if (layout->widths[i] == 0)
			continue;
		char *const text = escaped(layout, cell_text(layout->table, values, i, &room));
		const int padding =
		    (int)(layout->widths[i] - MIN(layout->widths[i], string_width(text)));
		const bool to_right = layout->table->columns[i].show != NULL;

		text_add(&line, "%s%*s%s%*s", separator, to_right ? padding : 0, "", text,
		    to_right ? 0 : padding, "");
		separator = layout->gap;
		free(text);
	}
	text_add(&line, "%s", layout->markdown ? " |" : "");
	while (line.length > 0 && line.chars[line.length - 1] == ' ')
		line.length--;
	fprintf(layout->out, "%.*s\n", (int)line.length, line.chars);
	free(line.chars);
}

static void
print_column_headings(const struct text_layout *layout)
{
	print_text_row(layout, NULL);
	if (!layout->markdown)
		return;
	for (size_t i = 0; i < layout->table->column_count; i++) {
		if (layout->widths[i] == 0)
			continue;
		fputs("| ", layout->out);
		for (size_t j = 1; j < MAX(layout->widths[i], 3); j++)
			fputc('-', layout->out);
		fputs(layout->table->columns[i].show != NULL ? ": " : "- ", layout->out);
	}
	fputs("|\n", layout->out);
}

static void
leave_gap(struct text_layout *layout)
{
	if (layout->started)
		fputc('\n', layout->out);
	layout->started = true;
}

static void
print_wrapped(const char *text, FILE *out)
{
	size_t used = 0;

	while (*text != '\0') {
		const size_t length = strcspn(text, " ");

		if (used > 0 && used + 1 + length > MAIL_WIDTH) {
			fputs("\n  ", out);
			used = 2;
		} else if (used > 0) {
			fputc(' ', out);
			used++;
		}
		fwrite(text, 1, length, out);
		used += length;
		text += length + strspn(text + length, " ");
	}
	fputc('\n', out);
}

static void
print_prose(struct text_layout *layout, const char *prose, bool is_heading)
{
	char *const text = escaped(layout, prose);

	if (layout->markdown) {
		leave_gap(layout);
		fprintf(layout->out, is_heading ? "**%s**\n" : "%s\n", text);
	} else {
		print_wrapped(text, layout->out);
	}
	layout->started = true;
	free(text);
}

static void
print_paragraphs(struct text_layout *layout, const struct strings *paragraphs)
{
	for (size_t i = 0; i < paragraphs->count; i++)
		print_prose(layout, paragraphs->items[i], false);
}

static void
print_text(const struct table *table, bool markdown, FILE *out)
{
	struct text_layout layout = {table, markdown, new_array(size_t, table->column_count), out,
	    false, markdown ? " | " : "  "};
	size_t last_headings = 0;

	lay_out(&layout);
	if (table->label != NULL)
		print_prose(&layout, table->label, false);
	print_paragraphs(&layout, &table->before);
	if (table->legend != NULL)
		print_prose(&layout, table->legend, false);
	for (size_t i = 0; i < table->line_count; i++) {
		const struct table_line *const line = &table->lines[i];

		if (line->values == NULL) {
			if (line->is_heading && !markdown)
				leave_gap(&layout);
			print_prose(&layout, line->text, line->is_heading);
			continue;
		}
		if (i == 0 || line[-1].values == NULL ||
		    (line->starts_group &&
			(markdown || i - last_headings >= ROWS_UNDER_HEADINGS))) {
			if (markdown || i == 0 || !line[-1].is_heading)
				leave_gap(&layout);
			print_column_headings(&layout);
			last_headings = i;
		} else if (line->starts_group) {
			leave_gap(&layout);
		}
		print_text_row(&layout, line->values);
	}
	if (table->findings.count + table->after.count > 0 && !markdown)
		leave_gap(&layout);
	print_paragraphs(&layout, &table->findings);
	print_paragraphs(&layout, &table->after);
	free(layout.widths);
}

/* HTML. */

void
print_html_text(const char *text, FILE *out)
{
	char *const printable = string_printable(text);

	for (const char *at = printable; *at != '\0'; at++)
		fprintf(out, strchr("&<>\"'", *at) != NULL ? "&#%d;" : "%c", *at);
	free(printable);
}

/* Prints the headings if there are no values. */
static void
print_html_row(const struct table *table, const bool *shown, const struct value *values, FILE *out)
{
	const char *const tag = values != NULL ? "td" : "th";
	struct phrase room;

	fputs("<tr>", out);
	for (size_t i = 0; i < table->column_count; i++) {
		if (!shown[i])
			continue;
		fprintf(
		    out, "<%s%s>", tag, table->columns[i].show != NULL ? " class=\"number\"" : "");
		print_html_text(cell_text(table, values, i, &room), out);
		fprintf(out, "</%s>", tag);
	}
	fputs("</tr>\n", out);
}

void
table_print_html(const struct table *table, FILE *out)
{
	bool *const shown = new_array(bool, table->column_count);

	for (size_t i = 0; i < table->column_count; i++)
		shown[i] = table_shows_column(table, i);
	for (size_t i = 0; i < table->line_count; i++) {
		const struct table_line *const line = &table->lines[i];

		if (line->values == NULL) {
			fputs(line->is_heading ? "<h4>" : "<p class=\"note\">", out);
			print_html_text(line->text, out);
			fputs(line->is_heading ? "</h4>\n" : "</p>\n", out);
			continue;
		}
		if (i == 0 || line[-1].values == NULL) {
			fputs("<div class=\"wide\"><table>\n", out);
			print_html_row(table, shown, NULL, out);
		} else if (line->starts_group) {
			fputs("<tbody class=\"group\">\n", out);
			print_html_row(table, shown, NULL, out);
		}
		print_html_row(table, shown, line->values, out);
		if (i + 1 == table->line_count || line[1].values == NULL)
			fputs("</table></div>\n", out);
	}
	free(shown);
}

/* CSV and JSON. */

static void
print_number(double number, const char *missing, FILE *out)
{
	if (!isfinite(number))
		fputs(missing, out);
	else
		fprintf(out, fabs(number) >= 1e6 ? "%.0f" : "%.7g", number);
}

static void
print_csv_text(const char *text, FILE *out)
{
	/* A spreadsheet would run such text as a formula, unless an apostrophe comes first. */
	const bool is_formula = text[0] != '\0' && strchr("=+-@\t\r", text[0]) != NULL;
	const bool quoted = is_formula || strpbrk(text, ",;\"\r\n") != NULL;

	fputs(quoted ? "\"" : "", out);
	fputs(is_formula ? "'" : "", out);
	for (; *text != '\0'; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	fputs(quoted ? "\"" : "", out);
}

static void
print_json_text(const char *text, FILE *out)
{
	char *const valid = string_as_utf8(text);
	json_t *const json = valid[0] != '\0' ? json_string(valid) : json_null();

	json_dumpf(json, out, JSON_ENCODE_ANY);
	json_decref(json);
	free(valid);
}

/* Prints the values with commas between them, or CSV's header if there are no values. */
static void
print_fields(const struct table *table, const struct value *values, bool as_json, FILE *out)
{
	const char *separator = "";

	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *const column = &table->columns[i];

		if (column->key == NULL)
			continue;
		fputs(separator, out);
		separator = ",";
		if (as_json)
			fprintf(out, "\"%s\":", column->key);
		if (values == NULL)
			fputs(column->key, out);
		else if (column->show != NULL)
			print_number(values[i].number, as_json ? "null" : "", out);
		else if (as_json)
			print_json_text(string_or(values[i].text, ""), out);
		else
			print_csv_text(string_or(values[i].text, ""), out);
	}
	fputs(as_json ? "}" : "\n", out);
}

static void
print_csv(const struct table *table, FILE *out)
{
	print_fields(table, NULL, false, out);
	each_item (const struct table_line, line, table->lines, table->line_count)
		if (line->values != NULL)
			print_fields(table, line->values, false, out);
}

static void
print_json(const struct table *table, FILE *out)
{
	const char *opening = "\n{";

	fputc('[', out);
	each_item (const struct table_line, line, table->lines, table->line_count) {
		if (line->values == NULL)
			continue;
		fputs(opening, out);
		opening = ",\n{";
		print_fields(table, line->values, true, out);
	}
	fputs("\n]\n", out);
}

void
table_print(const struct table *table, enum format format, FILE *out)
{
	if (format_is_for_people(format))
		print_text(table, format == FORMAT_MARKDOWN, out);
	else if (format == FORMAT_CSV)
		print_csv(table, out);
	else
		print_json(table, out);
}

void
table_print_and_free(struct table table, enum format format, FILE *out)
{
	table_print(&table, format, out);
	table_free(&table);
}
