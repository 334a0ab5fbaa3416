#include "tables/print.h"

void
table_print(const struct table *table, enum format format, FILE *out)
{
	if (format_is_for_people(format))
		table_print_for_people(table, format == FORMAT_MARKDOWN, out);
	else if (format == FORMAT_CSV)
		table_print_csv(table, out);
	else
		table_print_json(table, out);
}

void
table_print_and_free(struct table table, enum format format, FILE *out)
{
	table_print(&table, format, out);
	table_free(&table);
}
