/* Sentences on what a run's winners could hide: drawbacks, collapses, and preemption. */
#include <inttypes.h>

#include "report/report.h"

enum { MOST_COLLAPSES_DESCRIBED = 3 };

const char *
drawback_label(struct drawback drawback)
{
	if (drawback.starved_role != NULL)
		return string_kept("starves %ss", drawback.starved_role);
	if (drawback.faster_in_role != NULL)
		return string_kept("slows %ss",
		    scenario_role_name(drawback.faster_in_role->scenario, drawback.slowed_role));
	/* Shortened, to keep the table narrow. */
	if (drawback.fairer != NULL && drawback.shorter_wait != NULL && drawback.less_cpu != NULL)
		return "unfair, waits, CPU";
	struct text label = {0};

	if (drawback.fairer != NULL)
		text_add(&label, "unfair");
	if (drawback.shorter_wait != NULL)
		text_add_item(&label, ", ", "long waits");
	if (drawback.less_cpu != NULL)
		text_add_item(&label, ", ", "more CPU");
	return keep(label.chars);
}

const char *
drawback_in_words(const struct row *winner, struct drawback drawback, const char *rival)
{
	struct text words = {0};

	if (row_starved_role(winner) != ROLE_COUNT)
		text_add(&words, "%s", starvation_in_words(winner));
	else if (drawback.faster_in_role != NULL)
		text_add(&words, "a %s gets %s operations a second, against %s for %s",
		    scenario_role_name(winner->scenario, drawback.slowed_role),
		    format_si(winner->thread_rates[drawback.slowed_role]).chars,
		    format_si(drawback.faster_in_role->thread_rates[drawback.slowed_role]).chars,
		    string_or(rival, drawback.faster_in_role->lock));
	if (drawback.fairer != NULL)
		text_add_item(&words, ", and ", "its fairness is %.2f, against %.2f for %s",
		    moments_mean(&winner->fairness), moments_mean(&drawback.fairer->fairness),
		    string_or(rival, drawback.fairer->lock));
	if (drawback.shorter_wait != NULL)
		text_add_item(&words, ", and ",
		    "its longest wait in a sample is typically %s, against %s for %s",
		    format_duration(winner->longest_wait_ns).chars,
		    format_duration(drawback.shorter_wait->longest_wait_ns).chars,
		    string_or(rival, drawback.shorter_wait->lock));
	if (drawback.less_cpu != NULL)
		text_add_item(&words, ", and ",
		    "it uses %s of CPU time for each operation, against %s for %s",
		    format_duration(winner->cpu_ns_per_op).chars,
		    format_duration(drawback.less_cpu->cpu_ns_per_op).chars,
		    string_or(rival, drawback.less_cpu->lock));
	return text_keep(&words);
}

/* A lock's deepest collapse. */
struct collapse {
	const struct row *row, *healthy;
	const struct scenario *first, *last; /* in which the lock collapsed at all */
	size_t scenario_count;
};

/* " on 2 CPUs" if the row's threads outnumber the CPUs, or else "". */
static const char *
shared_cpus(const struct row *row, const struct run_record *run)
{
	each_item (const struct edge, edge, run->edges, run->edge_count)
		if (row->is_oversubscribed && string_equal(edge->name, "oversubscribed"))
			return string_kept(
			    " on %" PRIu32 " CPU%s", edge->threads, plural(edge->threads));
	return "";
}

static const char *
collapse_in_words(const struct collapse *collapse, const struct run_record *run)
{
	const struct row *const row = collapse->row, *const healthy = collapse->healthy;
	struct text words = {0};

	text_add(&words, "Beware: %s collapsed on %s. It made %s ops/s at %s%s, against %s ",
	    row_label(row), scenario_title(row->scenario), format_si(row->rate).chars,
	    format_threads(row->threads).chars, shared_cpus(row, run),
	    format_si(healthy->rate).chars);
	if (healthy->threads == row->threads)
		text_add(&words, "for %s.", row_label(healthy));
	else
		text_add(&words, "at %s.", format_threads(healthy->threads).chars);
	if (row_was_stalled(row))
		text_add(&words, " Other work took the CPUs there.");
	if (collapse->scenario_count > 2)
		text_add(&words, " It also collapsed in %zu other scenarios.",
		    collapse->scenario_count - 1);
	else if (collapse->scenario_count == 2)
		text_add(&words, " It also collapsed on %s.",
		    scenario_title(
			row->scenario == collapse->first ? collapse->last : collapse->first));
	return text_keep(&words);
}

void
add_collapses(struct strings *sentences, const struct summary *summary)
{
	const size_t count = summary->results->locks.count * SIDE_COUNT;
	struct collapse *const deepest = keep(new_array(struct collapse, count));
	struct strings others = {0};
	size_t described = 0;

	each_slice (slice, summary) {
		each_row (row, slice) {
			const struct row *const healthy = row_collapsed_from(row);
			struct collapse *const known =
			    &deepest[(size_t)row->cell->lock * SIDE_COUNT + row->cell->side];

			if (healthy == NULL)
				continue;
			known->scenario_count += known->last != row->scenario;
			known->first = known->first != NULL ? known->first : row->scenario;
			known->last = row->scenario;
			if (known->row == NULL ||
			    row->rate / healthy->rate < known->row->rate / known->healthy->rate) {
				known->row = row;
				known->healthy = healthy;
			}
		}
	}
	each_item (const struct collapse, collapse, deepest, count) {
		if (collapse->row != NULL && described++ < MOST_COLLAPSES_DESCRIBED)
			strings_add(sentences, "%s", collapse_in_words(collapse, summary->run));
		else if (collapse->row != NULL)
			strings_add(&others, "%s", row_label(collapse->row));
	}
	if (others.count > 0)
		strings_add(
		    sentences, "Also beware of %s, which collapsed too.", locks_in_full(others));
}

/* It names no lock, since the others would then look safe. */
void
add_preemption_caveat(struct strings *sentences, const struct summary *summary)
{
	bool was_tried = summary->run->condition_count > 0;

	each_slice (slice, summary)
		was_tried |= slice->group->oversubscribed;
	if (!was_tried)
		strings_add(sentences,
		    "No lock was tested under preemption, which can make any spinning lock "
		    "collapse. To test that, use 'lockbench run --scorecard'.");
}
