/* Builds tables. formats.c prints them. */
#include "report/table.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

const char *const FORMAT_NAMES[] = {"text", "markdown", "csv", "json"};

void
table_begin_row(struct table *table)
{
	(void)append(table->lines, table->line_count);
	table->filled = 0;
}

struct value *
put_number(struct table *table, const char *key, const char *heading, struct phrase (*show)(double),
    double number)
{
	if (table->filled == table->column_count)
		*append(table->columns, table->column_count) = (struct column){key, heading, show};
	struct value *const value =
	    append(table->lines[table->line_count - 1].values, table->filled);

	value->number = number;
	return value;
}

void
put_text(struct table *table, const char *key, const char *heading, const char *text)
{
	put_number(table, key, heading, NULL, NAN)->text = text;
}

void
put_data(struct table *table, const char *key, double number)
{
	put_number(table, key, NULL, format_count, number);
}

void
table_keep_only_columns(struct table *table)
{
	free(table->lines[--table->line_count].values);
}

struct table
table_new(const struct column *columns, size_t count)
{
	return (struct table){
	    .columns = memcpy(new_array(struct column, count), columns, count * sizeof(*columns)),
	    .column_count = count};
}

struct value *
table_add_row(struct table *table)
{
	struct value *const values = new_array(struct value, table->column_count);

	for (size_t i = 0; i < table->column_count; i++)
		values[i].number = NAN;
	append(table->lines, table->line_count)->values = values;
	return values;
}

void
table_add_heading(struct table *table, const char *text)
{
	if (text != NULL)
		*append(table->lines, table->line_count) =
		    (struct table_line){.text = text, .is_heading = true};
}

void
table_add_remark(struct table *table, const char *text)
{
	if (text != NULL)
		append(table->lines, table->line_count)->text = text;
}

bool
format_is_for_people(enum format format)
{
	return format == FORMAT_TEXT || format == FORMAT_MARKDOWN;
}

bool
table_shows_column(const struct table *table, size_t column)
{
	for (size_t i = 0; table->columns[column].heading != NULL && i < table->line_count; i++) {
		const struct value *const values = table->lines[i].values;

		if (values != NULL &&
		    (values[column].text != NULL || isfinite(values[column].number)))
			return true;
	}
	return false;
}

void
table_free(struct table *table)
{
	for (size_t i = 0; i < table->line_count; i++)
		free(table->lines[i].values);
	free(table->columns);
	free(table->lines);
	strings_free(&table->before);
	strings_free(&table->after);
	strings_free(&table->findings);
}

static void
put_settings(struct table *table, const struct scenario *scenario, size_t first, size_t end)
{
	each_item (const struct setting, setting, &SETTINGS[first], end - first) {
		const uint64_t value =
		    scenario != NULL ? field_integer(&setting->field, scenario) : NOT_SET;

		if (setting->unit != UNIT_NAME)
			put_data(table, setting->field.key, value != NOT_SET ? (double)value : NAN);
	}
}

void
put_cell(struct table *table, const char *lock, const struct scenario *scenario, uint32_t threads,
    bool shows_lock_and_threads)
{
	put_text(table, "lock", shows_lock_and_threads ? "lock" : NULL, lock);
	put_text(table, "workload", NULL, scenario != NULL ? scenario->workload : NULL);
	put_number(table, "threads", shows_lock_and_threads ? "threads" : NULL, format_count,
	    scenario != NULL ? (double)threads : NAN);
	put_settings(table, scenario, 0, READS_SETTING);
	put_text(table, "params", NULL, scenario != NULL ? scenario_params(scenario) : NULL);
}

void
put_later_settings(struct table *table, const struct scenario *scenario)
{
	put_settings(table, scenario, READS_SETTING, SETTING_COUNT);
}
