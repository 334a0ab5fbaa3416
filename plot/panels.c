/* Divides the slices of a scaling plot among panels. */
#include "plot/builder.h"

#include <math.h>

#include "analysis/blocks.h"
#include "base/alloc.h"

/* The regimes shown at one thread count, from the lowest latency up. */
struct shown_regimes {
	double latency_ns[MAX_REGIMES];
	size_t count;
};

static struct shown_regimes
regimes_at(const struct placed_slice *first, const struct placed_slice *end)
{
	struct shown_regimes regimes = {0};

	for (const struct placed_slice *at = first;
	     at < end && at->slice->group == first->slice->group; at++)
		regimes.latency_ns[regimes.count++] = at->slice->regime_ns;
	sort_values(regimes.latency_ns, regimes.count);
	return regimes;
}

/*
 * Which panel a regime goes in. There is a panel for each of `most`, the longest list at any thread
 * count. Where there are fewer, each takes the panel of the nearest latency, keeping their order.
 */
static size_t
rank_of(const struct shown_regimes *here, const struct shown_regimes *most, double latency_ns)
{
	size_t rank = 0;

	for (size_t i = 0;; i++, rank++) {
		while (rank + here->count - i < most->count &&
		    here->latency_ns[i] > sqrt(most->latency_ns[rank] * most->latency_ns[rank + 1]))
			rank++;
		if (here->latency_ns[i] == latency_ns || i + 1 == here->count)
			return rank;
	}
}

static int
compare_places(const void *left, const void *right)
{
	const struct placed_slice *const a = left, *const b = right;

	if (a->scenario != b->scenario)
		return ORDER(a->scenario, b->scenario);
	if (a->tick != b->tick)
		return ORDER(a->tick, b->tick);
	return ORDER(a->slice, b->slice);
}

static void
add_scenario(struct panels *panels, const struct summary *run, const struct placed_slice *first,
    const struct placed_slice *end)
{
	struct shown_regimes most = {0}, here = {0};

	for (const struct placed_slice *at = first; at < end; at += here.count) {
		here = regimes_at(at, end);
		most = here.count > most.count ? here : most;
	}
	for (size_t rank = 0; rank < most.count; rank++) {
		struct panel panel = {.run = run, .regime_rank = rank, .scenario = first->scenario};

		for (const struct placed_slice *at = first; at < end; at++) {
			if (at == first || at->slice->group != at[-1].slice->group)
				here = regimes_at(at, end);
			/* A point without regimes belongs in every panel. */
			if (isnan(at->slice->regime_ns) ||
			    rank_of(&here, &most, at->slice->regime_ns) == rank)
				*append(panel.slices, panel.slice_count) = *at;
		}
		keep(panel.slices);
		*append(panels->items, panels->count) = panel;
	}
}

/* Slices share a scenario if they differ only along the x axis. The rest is its title. */
static void
add_run(struct panels *panels, const struct plot *plot, const struct summary *run,
    enum thread_choice threads)
{
	struct placed_slice *const placed = new_array(struct placed_slice, run->slice_count);
	size_t count = 0;

	each_slice (slice, run) {
		const struct tick *const tick = slice_tick(&plot->axis, slice);

		if (panels->scenario_titles.count > MAX_PANELS ||
		    (plot->axis.kind != AXIS_MACRO && tick == NULL) ||
		    !is_slice_picked(plot, run, slice, threads))
			continue;
		char *const title = axis_remainder(&plot->axis, slice);

		placed[count++] = (struct placed_slice){
		    slice, find_or_add_name(&panels->scenario_titles, title), tick};
		free(title);
	}
	qsort(placed, count, sizeof(*placed), compare_places);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && placed[end].scenario == placed[first].scenario)
			end++;
		add_scenario(panels, run, &placed[first], &placed[end]);
	}
	free(placed);
}

static int
compare_panels(const void *left, const void *right)
{
	const struct panel *const a = left, *const b = right;

	if (a->run != b->run)
		return ORDER(a->run, b->run);
	if (a->regime_rank != b->regime_rank)
		return ORDER(a->regime_rank, b->regime_rank);
	return ORDER(a->scenario, b->scenario);
}

struct panels
panels_make(const struct plot *plot, enum thread_choice threads)
{
	struct panels panels = {0};

	each_item (const struct summary, run, plot->runs, plot->run_count)
		add_run(&panels, plot, run, threads);
	if (panels.count > 0)
		qsort(keep(panels.items), panels.count, sizeof(*panels.items), compare_panels);
	return panels;
}
