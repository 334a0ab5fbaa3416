#include "driver/pilot.h"

#include <math.h>

#include "base/alloc.h"
#include "driver/crew.h"
#include "machine/clock.h"

/* A trial must get past the page faults of a start, and a long sample is worth a longer one. */
static const uint64_t SHORTEST_NS = 60 * NS_PER_MS, LONGEST_NS = 500 * NS_PER_MS;
static const double ENOUGH_SHARE = 0.03;

/* The start of one lock's largest sample. */
struct pilot {
	const struct series *series;
	size_t place;
	struct link link;
	uint64_t start_ns, first_ns;
	double expected_ns;
};

static bool
hear_share(void *context, double share)
{
	struct pilot *const pilot = context;
	const uint64_t now_ns = clock_ns();

	if (pilot->first_ns == 0)
		pilot->first_ns = now_ns;
	pilot->expected_ns = (double)(now_ns - pilot->start_ns) / share;
	const uint64_t watched_ns = now_ns - pilot->first_ns;

	return watched_ns < SHORTEST_NS || (share < ENOUGH_SHARE && watched_ns < LONGEST_NS);
}

static bool
try_sample(struct crew *crew, struct pilot *pilot, struct error *error)
{
	const struct sweep *const sweep = crew->sweep;
	const struct series *const series = pilot->series;
	const struct request request = {
	    .lock = sweep->entrants[series->first_entrant + pilot->place].lock,
	    .scenario = *series->scenario,
	    .threads = series->threads,
	    .cpu_count = sweep->cpu_count,
	    .times = series->times};

	pilot->link = (struct link){.muted = true, .on_share = hear_share, .context = pilot};
	const bool ok = crew_ask(crew, &pilot->link, &request, error);

	pilot->start_ns = clock_ns();
	return ok;
}

static bool
differ_only_in_threads(const struct series *a, const struct series *b)
{
	return a->scenario == b->scenario && a->first_entrant == b->first_entrant;
}

/* Up to the plan's own figure the cost is linear in threads. More comes of waiters that poll. */
static void
scale_to_fewer_threads(const struct plan *plan, const struct series *largest, size_t place,
    double tried_ns, double *sample_ns)
{
	const double planned_ns = plan_sample_ns(plan, largest, place);

	for (size_t i = 0; i < plan->series_count; i++) {
		const struct series *const series = &plan->series[i];
		const double share = (double)series->threads / largest->threads;

		if (differ_only_in_threads(series, largest))
			sample_ns[i * plan->sweep->block_size + place] =
			    plan_sample_ns(plan, series, place) * fmin(tried_ns / planned_ns, 1) +
			    fmax(tried_ns - planned_ns, 0) * share * share;
	}
}

bool
pilot_plan(struct plan *plan, struct error *error)
{
	const struct sweep *const sweep = plan->sweep;
	double *const sample_ns = new_array(double, plan->series_count * sweep->block_size);
	struct pilot *const pilots =
	    new_array(struct pilot, plan->series_count * sweep->block_size);
	struct crew crew = crew_new(sweep);
	size_t count = 0;
	bool ok = true;

	each_item (const struct series, series, plan->series, plan->series_count) {
		if (series->threads != sweep_most_threads(sweep))
			continue;
		for (size_t place = 0; ok && place < sweep->block_size; place++) {
			pilots[count] = (struct pilot){.series = series, .place = place};
			ok = try_sample(&crew, &pilots[count++], error);
		}
	}
	ok = ok && crew_finish(&crew, error);
	each_item (struct pilot, pilot, pilots, count) {
		/* If the lock failed, the run itself will report that. */
		scale_to_fewer_threads(plan, pilot->series, pilot->place,
		    pilot->link.answer.failure == NULL ?
			pilot->expected_ns :
			plan_sample_ns(plan, pilot->series, pilot->place),
		    sample_ns);
		link_stop(&pilot->link);
	}
	plan->crew_size = (uint32_t)crew.size;
	crew_free(&crew);
	free(pilots);
	plan_revise(plan, sample_ns);
	return ok;
}
