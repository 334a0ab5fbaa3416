/* The data for scorecard.gp and matrix.gp. */
#include <math.h>

#include "analysis/scorecard.h"
#include "plot/builder.h"

/* More would make a picture too tall to draw. */
enum { MOST_LOCKS = 300 };

bool
write_scorecard_data(struct plot *plot, struct error *error)
{
	static const char *const figures[] = {[BY_OPS_PER_SEC] = "ops/s",
	    [BY_VISITOR_WAIT] = "visitor's wait",
	    [BY_P99_WAIT] = "p99 wait"};
	struct script *const script = &plot->script;
	double name_width = 0, column_width = 60, rows = 0, columns = 0;

	if (plot->run_count > 1)
		return fail_input(error, "a scorecard shows one run; plot each file apart");
	each_item (const struct pair, pick, plot->request->picks.items, plot->request->picks.count)
		if (!string_equal(pick->name, "locks"))
			return fail_input(error,
			    "a scorecard's conditions are fixed, so only --locks can pick from it");
	const struct scorecard card = scorecard_make(plot->runs);

	each_scored_lock (lock, &card) {
		if (!is_lock_picked(plot, lock->name))
			continue;
		script_text(script, "row_name[]", lock_legend(plot, lock->name));
		name_width = fmax(name_width, text_width(lock_legend(plot, lock->name)));
		rows++;
	}
	for (enum condition condition = 0; condition < CONDITION_COUNT; condition++) {
		if (card.groups[condition] == NULL)
			continue;
		const struct phrase threads = format_threads(card.groups[condition]->threads);
		const char *const headings[] = {CONDITION_NAMES[condition], threads.chars,
		    figures[CONDITION_SCORED_BY[condition]]};

		for (size_t i = 0; i < COUNT_OF(headings); i++) {
			script_text(script, "column_heading[]", headings[i]);
			column_width = fmax(column_width, text_width(headings[i]) + 2);
		}
		columns++;
		each_scored_lock (lock, &card) {
			if (!is_lock_picked(plot, lock->name))
				continue;
			script_number(script, "cell_score[]", lock->scores[condition].value);
			script_text(script, "cell_text[]", score_in_brief(lock, condition));
		}
	}
	script_number(script, "name_width", name_width);
	page_add_note(&plot->page, SCORE_MARKS_LEGEND);
	page_add_panel(&plot->page, "", "");
	plot->page.least =
	    (struct extent){name_width + 32 + column_width * columns, 60 + 16 * rows};
	plot->page.usual = (struct extent){plot->page.least.width + 12 * columns, 60 + 28 * rows};
	if (rows == 0 || columns == 0)
		return fail_input(error, "that figure needs a run with --scorecard");
	return rows <= MOST_LOCKS ||
	    fail_input(error, "there are %.0f locks to plot, and a scorecard takes up to %d", rows,
		MOST_LOCKS);
}

const char *
matrix_script(const float *latency_ns, uint32_t cpus, const struct machine_facts *machine)
{
	struct page page = {.title = "Core-to-core latency, one way", .usual = {670, 550}};
	struct script script = {0};
	struct error unused; /* one panel is never too many */

	page_add_note(&page,
	    string_kept("%s, CPUs %s%s", string_or(machine->cpu, "unknown CPU"),
		machine->allowed_cpus, machine->emulated.value ? " (emulated)" : ""));
	page_add_panel(&page, "", "");
	page_write(&page, &(struct page_size){0}, &script, NULL, &unused);
	page_free(&page);
	script_number(&script, "cpus", cpus);
	for (uint32_t row = 0; row < cpus; row++) {
		for (uint32_t column = 0; column < cpus; column++)
			if (row == column)
				text_add(&script.points, "NaN ");
			else
				text_add(&script.points, "%.1f ",
				    (double)latency_ns[(size_t)row * cpus + column]);
		text_add(&script.points, "\n");
	}
	return script_finish(&script, "plot/matrix.gp");
}
