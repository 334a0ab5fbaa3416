#include "tables/checks.h"

#include "words/checks.h"

enum { LOCK, CHECK, THREADS, STATUS, TURNS, DETAIL, COLUMN_COUNT };

static const struct column COLUMNS[] = {
    [LOCK] = {"lock", "lock", NULL},
    [CHECK] = {"check", NULL, NULL},
    [THREADS] = {"threads", NULL, show_count},
    [STATUS] = {"status", "status", NULL},
    [TURNS] = {"acquisitions", "acquisitions", format_si},
    [DETAIL] = {"detail", "", NULL},
};
static const char *const STATUS_NAMES[] = {
    [CHECK_PASSED] = "ok", [CHECK_FAILED] = "failed", [CHECK_SKIPPED] = "skipped"};

struct table
check_table(void)
{
	return table_new(COLUMNS, COLUMN_COUNT);
}

static struct value *
add_row(struct table *table, const char *lock, const struct check_result *result)
{
	struct value *const values = table_add_row(table);

	values[LOCK].text = lock;
	values[CHECK].text = result->name;
	values[THREADS].number = result->threads;
	values[STATUS].text = STATUS_NAMES[result->status];
	values[TURNS].number = (double)result->turns;
	values[DETAIL].text = result->detail;
	return values;
}

void
check_table_add(
    struct table *table, const char *lock, const struct check_results *results, enum format format)
{
	struct check_result total = {.status = lock_failed(results) ? CHECK_FAILED : CHECK_PASSED};
	struct text detail = {0};

	each_item (const struct check_result, result, results->items, results->count) {
		if (!format_is_for_people(format))
			add_row(table, lock, result);
		if (result->status == CHECK_SKIPPED && total.status == CHECK_PASSED &&
		    !result->is_modelled)
			text_add_item(&detail, "; ", "no %s", result->name);
		if (result->status == CHECK_FAILED && result->is_modelled)
			text_add_item(&detail, "; ", "%s: see below", result->name);
		else if (result->status == CHECK_FAILED)
			text_add_item(&detail, "; ", "%s (%s, %s)", result->detail, result->name,
			    format_threads(result->threads).chars);
		total.turns += result->turns;
	}
	total.detail = keep(detail.chars);
	if (!format_is_for_people(format))
		return;
	struct value *const values = add_row(table, lock, &total);

	if (total.status == CHECK_PASSED && lock_is_partly_checked(results))
		values[STATUS].text = "partial";
}
