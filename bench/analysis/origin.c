#include "analysis/origin.h"

#include <math.h>
#include <sys/param.h>

static const struct program_run *
first_profile(const struct results *results)
{
	each_program_run (run, results)
		if (run->mutexes != NULL)
			return run;
	return NULL;
}

static const char *
command_of(const struct run_record *run)
{
	return string_kept("%s",
	    run_compares_commands(run) ? run->exec->commands.items[BEFORE] :
					 string_or(run->exec->command, "a program"));
}

/* Each thread's time goes to holding the mutex, waiting for it, or the rest, which is think time.
 */
static struct stand_in
stand_in_of(const struct results *results, const struct program_run *run)
{
	const struct mutex_record *const mutex = run->mutexes->hottest;
	const struct waiting *const figures = &mutex->figures;
	const uint32_t threads = MAX(
	    mutex->threads > 1 && mutex->threads < MOST_THREADS_TOLD_APART ? mutex->threads :
									     run->program_threads,
	    1);
	const double span_ns =
	    mutex->span_ns > 0 ? fmin(mutex->span_ns, run->real_ns) : run->real_ns;
	const double hold_ns = fmin(figures->hold_ns, span_ns);
	/* The profile's own work lengthens holds and gaps alike. */
	const double slowdown = fmax(profile_slowdown(results, run), 1);
	double think_ns = threads * span_ns - figures->wait_ns - hold_ns;

	/* The rest was spent queueing for a CPU, as the stand-in's threads will. */
	if (threads > results->run.exec->cpus)
		think_ns = fmin(think_ns, run->user_ns + run->system_ns - hold_ns);
	return (struct stand_in){
	    .origin = {.command = command_of(&results->run),
		.mutex = string_kept("%s", string_or(mutex->name, "?")),
		.lock =
		    string_equal(run->lock, SYSTEM_LOCK) || run_compares_commands(&results->run) ?
		    "pthread-mutex" :
		    string_kept("%s", run->lock),
		.threads = threads,
		.ops_per_sec = figures->acquisitions / span_ns * NS_PER_S * slowdown,
		.share = span_ns / run->real_ns,
		.other_wait_share = (run->mutexes->figures.wait_ns - figures->wait_ns +
					fmax(unexplained_ns(results, run), 0)) /
		    (threads * run->real_ns)},
	    .hold_ns =
		(uint64_t)fmin(round(fmax(hold_ns, 0) / figures->acquisitions / slowdown), 1e18),
	    .think_ns =
		(uint64_t)fmin(round(fmax(think_ns, 0) / figures->acquisitions / slowdown), 1e18),
	    .hold_is_doubtful = figures->hold_error_ns > DOUBTFUL_HOLD_ERROR * hold_ns,
	    .hold_is_untimed = hold_ns < figures->acquisitions * run->mutexes->shortest_hold_ns};
}

bool
stand_in_for(struct stand_in *stand_in, const struct results *results, struct error *error)
{
	const struct program_run *const run = first_profile(results);

	if (run == NULL)
		return fail_input(error,
		    "it has no profile of a real program; make one with exec --profile -o FILE");
	const struct mutex_record *const mutex = run->mutexes->hottest;

	if (run->mutexes->listed == 0 || !(mutex->figures.waited > 0) ||
	    !(mutex->figures.acquisitions >= 1) || !(run->real_ns > 0))
		return fail_input(error, "no thread waited for a mutex, so there is none to mimic");
	if (mutex->access != NULL)
		return fail_input(error,
		    "the hottest lock, %s, is an rwlock; give run its times with --hold, --think "
		    "and --reads",
		    string_or(mutex->name, "?"));
	*stand_in = stand_in_of(results, run);
	return true;
}

/* Amdahl's law: the rest of the run takes as long as before. */
static double
whole_gain(const struct origin_record *origin, double gain)
{
	return 1 / (1 - origin->share + origin->share / gain);
}

static void
consider(struct prospect *best, const struct origin_record *origin, const struct slice *slice,
    const struct row *row, double present_rate)
{
	if (row->rate > 0 && (best->row == NULL || row->rate > best->row->rate))
		*best = (struct prospect){row, slice->group->threads,
		    whole_gain(origin, row->rate / present_rate),
		    {whole_gain(origin, row->band.low / present_rate),
			whole_gain(origin, row->band.high / present_rate)}};
}

static bool
counts(const struct summary *summary, const struct slice *slice)
{
	return slice->scenario == summary->slices->scenario && slice_is_commonest(summary, slice);
}

struct forecast
forecast_make(const struct summary *summary)
{
	const struct origin_record *const origin = summary->run->from;
	const bool is_simulated = summary->run->source == SIMULATED;
	struct forecast forecast = {.ceiling = NAN};

	each_slice (slice, summary)
		each_row (row, slice)
			if (!is_simulated && counts(summary, slice) &&
			    slice->group->threads == origin->threads &&
			    string_equal(row->lock, origin->lock) && row->rate > 0)
				forecast.present = row;
	if (summary->slice_count == 0 || (!is_simulated && forecast.present == NULL))
		return forecast;
	const double present_rate = is_simulated ? origin->ops_per_sec : forecast.present->rate;
	const double hold_ns = (double)summary->slices->scenario->hold_ns,
		     think_ns = (double)summary->slices->scenario->think_ns;

	each_slice (slice, summary)
		each_row (row, slice)
			if (counts(summary, slice) && slice->group->threads >= origin->threads &&
			    row != forecast.present)
				consider(slice->group->threads == origin->threads ?
					&forecast.other_lock :
					&forecast.more_threads,
				    origin, slice, row, present_rate);
	forecast.ceiling = whole_gain(origin,
	    NS_PER_S / fmax(hold_ns, (hold_ns + think_ns) / origin->threads) / origin->ops_per_sec);
	return forecast;
}
