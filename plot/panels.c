#include "plot/panels.h"

#include <math.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "stats/regimes.h"

enum { MOST_COLUMNS = 3 };

/* The regimes shown at one thread count, from the lowest latency up. */
struct ladder {
	double latency_ns[MAX_REGIMES];
	size_t count;
};

static struct ladder
ladder_at(const struct slice *first, const struct slice *end)
{
	struct ladder ladder = {0};

	for (const struct slice *slice = first; slice < end && slice->group == first->group;
	     slice++)
		ladder.latency_ns[ladder.count++] = slice->regime_ns;
	sort_values(ladder.latency_ns, ladder.count);
	return ladder;
}

/* Regimes keep their order. Where a thread count has fewer, each joins the nearest panel. */
static size_t
rank_of(const struct ladder *own, const struct ladder *fullest, double latency_ns)
{
	size_t rank = 0;

	for (size_t i = 0;; i++, rank++) {
		while (rank + own->count - i < fullest->count &&
		    own->latency_ns[i] >
			sqrt(fullest->latency_ns[rank] * fullest->latency_ns[rank + 1]))
			rank++;
		if (own->latency_ns[i] == latency_ns || i + 1 == own->count)
			return rank;
	}
}

static size_t
scenario_number(struct panels *panels, const struct scenario *scenario)
{
	struct strings *const titles = &panels->scenario_titles;
	char *const title = scenario_title(scenario);
	size_t number = 0;

	while (number < titles->count && !string_equal(titles->items[number], title))
		number++;
	if (number == titles->count)
		strings_add(titles, "%s", title);
	free(title);
	return number;
}

static void
add_scenario(struct panels *panels, size_t run, const struct slice *first, const struct slice *end)
{
	const size_t scenario = scenario_number(panels, first->scenario);
	struct ladder fullest = {0}, own = {0};

	for (const struct slice *slice = first; slice < end; slice += own.count) {
		own = ladder_at(slice, end);
		fullest = own.count > fullest.count ? own : fullest;
	}
	for (size_t rank = 0; rank < fullest.count; rank++) {
		struct panel panel = {.run = run, .regime_rank = rank, .scenario = scenario};

		for (const struct slice *slice = first; slice < end; slice++) {
			if (slice == first || slice->group != slice[-1].group)
				own = ladder_at(slice, end);
			/* A thread count without regimes belongs in every panel. */
			if (isnan(slice->regime_ns) ||
			    rank_of(&own, &fullest, slice->regime_ns) == rank)
				append(panel.slices, panel.slice_count)->slice = slice;
		}
		*append(panels->items, panels->count) = panel;
	}
}

static int
compare_panels(const void *left, const void *right)
{
	const struct panel *const a = left, *const b = right;

	if (a->run != b->run)
		return a->run < b->run ? -1 : 1;
	if (a->regime_rank != b->regime_rank)
		return a->regime_rank < b->regime_rank ? -1 : 1;
	return (a->scenario > b->scenario) - (a->scenario < b->scenario);
}

/* If they fit, scenarios get a column each, and runs and regimes a row each. */
static void
lay_out(struct panels *panels)
{
	const size_t scenarios = panels->scenario_titles.count;
	const bool aligned = scenarios > 1 && scenarios <= MOST_COLUMNS;

	qsort(panels->items, panels->count, sizeof(*panels->items), compare_panels);
	panels->columns = aligned ? scenarios :
	    panels->count == 4    ? 2 :
				    MIN(panels->count, MOST_COLUMNS);
	for (size_t i = 0; i < panels->count; i++) {
		struct panel *const panel = &panels->items[i];

		panel->column = aligned ? panel->scenario : i % panels->columns;
		if (i == 0 ||
		    (aligned ? panel->run != panel[-1].run ||
				panel->regime_rank != panel[-1].regime_rank :
			       panel->column == 0))
			panels->rows++;
		panel->row = panels->rows - 1;
	}
}

bool
panels_make(
    struct panels *panels, const struct summary *runs, size_t run_count, struct error *error)
{
	*panels = (struct panels){0};
	for (size_t run = 0; run < run_count; run++) {
		const struct slice *const slices = runs[run].slices;

		for (size_t first = 0, end = 0;
		     first < runs[run].slice_count && panels->count <= MAX_PANELS; first = end) {
			while (end < runs[run].slice_count &&
			    slices[end].scenario == slices[first].scenario)
				end++;
			add_scenario(panels, run, &slices[first], &slices[end]);
		}
	}
	if (panels->count == 0)
		return fail_input(error, "there are no samples to plot");
	if (panels->count > MAX_PANELS)
		return fail_input(error,
		    "the figure would need over %d panels; plot fewer files or a smaller sweep",
		    MAX_PANELS);
	lay_out(panels);
	return true;
}

void
panels_free(struct panels *panels)
{
	for (size_t i = 0; i < panels->count; i++)
		free(panels->items[i].slices);
	free(panels->items);
	strings_free(&panels->scenario_titles);
}
