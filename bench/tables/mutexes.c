#include "tables/mutexes.h"

#include <inttypes.h>
#include <math.h>

#include "words/mutexes.h"
#include "words/run.h"

enum {
	LOCK,
	MUTEX,
	PID,
	ACQUISITIONS,
	WAITED,
	WAITED_SHARE,
	WAIT,
	WAIT_SHARE,
	HOLD,
	HOLD_ERROR,
	PLACE,
	FUNCTION,
	SOURCE_FILE,
	LINE,
	SITES,
	RUN_NS,
	ALL_WAIT,
	SOURCE,
	COLUMN_COUNT
};
enum { MUTEXES_FOR_PEOPLE = 10, SITES_FOR_PEOPLE = 3 };

static const double DOUBTFUL_HOLD_ERROR = 0.25;

static const struct column COLUMNS[COLUMN_COUNT] = {
    [LOCK] = {"lock", NULL, NULL},
    [MUTEX] = {"mutex", NULL, NULL},
    [PID] = {"pid", NULL, show_count},
    [ACQUISITIONS] = {"acquisitions", "taken", show_many},
    [WAITED] = {"waited", NULL, show_count},
    [WAITED_SHARE] = {"waited_share", "waited", show_share},
    [WAIT] = {"wait_ns", "wait", format_duration},
    [WAIT_SHARE] = {"wait_share", "of run", show_share},
    [HOLD] = {"hold_ns_sampled", "hold*", format_duration},
    [HOLD_ERROR] = {"hold_error_ns", NULL, format_duration},
    [PLACE] = {NULL, "mutex, and its call sites", NULL},
    [FUNCTION] = {"function", NULL, NULL},
    [SOURCE_FILE] = {"file", NULL, NULL},
    [LINE] = {"line", NULL, show_count},
    [SITES] = {"sites", NULL, NULL},
    [RUN_NS] = {"run_ns", NULL, show_count},
    [ALL_WAIT] = {"all_wait_ns", NULL, show_count},
    [SOURCE] = {"source", NULL, NULL},
};

static struct value *
add_figures(struct table *table, const struct program_run *run, const struct waiting *figures)
{
	struct value *const values = table_add_row(table);

	values[ACQUISITIONS].number = figures->acquisitions;
	values[WAITED].number = figures->waited;
	values[WAITED_SHARE].number = figures->waited / figures->acquisitions;
	values[WAIT].number = figures->wait_ns;
	values[WAIT_SHARE].number = figures->wait_ns / run->real_ns;
	/* One sampled hold stands for many, and may be a long one. */
	values[HOLD].number = figures->hold_ns > run->real_ns ? run->real_ns : figures->hold_ns;
	values[HOLD_ERROR].number = figures->hold_error_ns;
	if (figures->hold_error_ns > DOUBTFUL_HOLD_ERROR * figures->hold_ns && figures->hold_ns > 0)
		values[HOLD].text = string_kept("%s?", format_duration(values[HOLD].number).chars);
	return values;
}

static void
add_for_programs(struct table *table, const struct program_run *run,
    const struct mutex_record *mutex, enum source source)
{
	struct value *const values = add_figures(table, run, &mutex->figures);
	struct text list = {0};

	for (size_t i = 0; i < mutex->listed_sites; i++)
		text_add_item(&list, "; ", "%s", site_in_words(&mutex->sites[i]));
	values[LOCK].text = run->lock;
	values[MUTEX].text = mutex->name;
	values[PID].number = mutex->pid;
	if (mutex->listed_sites > 0) {
		values[FUNCTION].text = mutex->sites->function;
		values[SOURCE_FILE].text = mutex->sites->file;
		values[LINE].number = mutex->sites->line;
	}
	values[SITES].text = text_keep(&list);
	values[RUN_NS].number = run->real_ns;
	values[ALL_WAIT].number = run->mutexes->figures.wait_ns;
	values[SOURCE].text = SOURCE_NAMES[source];
}

static void
add_for_people(struct table *table, const struct program_run *run, const struct mutex_record *mutex)
{
	struct text name = {0};

	text_add(&name, "%s", string_or(mutex->name, "?"));
	if (run->mutexes->processes > 1)
		text_add(&name, " in process %.0f", mutex->pid);
	if (mutex->site_count > SITES_FOR_PEOPLE)
		text_add(&name, " (%" PRIu64 " sites)", mutex->site_count);
	if (mutex->listed_sites == 1)
		text_add(&name, " at %s", site_in_words(mutex->sites));
	add_figures(table, run, &mutex->figures)[PLACE].text = text_keep(&name);
	for (size_t i = 0;
	     mutex->listed_sites > 1 && i < mutex->listed_sites && i < SITES_FOR_PEOPLE; i++)
		add_figures(table, run, &mutex->sites[i].figures)[PLACE].text =
		    string_kept("  at %s", site_in_words(&mutex->sites[i]));
}

struct table
mutex_table(const struct summary *summary, enum format format)
{
	struct table table = table_new(COLUMNS, COLUMN_COUNT);

	for (size_t i = 0; i < summary->results->program_run_count; i++) {
		const struct program_run *const run = &summary->results->program_runs[i];

		if (run->mutexes == NULL || run->mutexes->listed == 0)
			continue;
		table_add_heading(&table,
		    string_kept("Mutexes under %s, by wait%s%s", run->lock,
			run->mutexes->count > MUTEXES_FOR_PEOPLE ?
			    string_kept(": the first %d of %" PRIu64, MUTEXES_FOR_PEOPLE,
				run->mutexes->count) :
			    "",
			source_mark(summary->run->source)));
		for (size_t j = 0; j < run->mutexes->listed; j++)
			if (!format_is_for_people(format))
				add_for_programs(
				    &table, run, &run->mutexes->hottest[j], summary->run->source);
			else if (j < MUTEXES_FOR_PEOPLE)
				add_for_people(&table, run, &run->mutexes->hottest[j]);
	}
	add_waiting(&table.after, summary);
	if (table.line_count > 0)
		strings_add(&table.after, "%s", HOLD_NOTE);
	return table;
}
