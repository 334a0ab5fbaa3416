/*
 * --from: turns a program's most contended mutex into a microbenchmark, and then estimates from
 * that benchmark's results what another lock would do for the whole program.
 */
#include <math.h>
#include <sys/param.h>

#include "base/privacy.h"
#include "base/quantity.h"
#include "exec/findings.h"

/* If the benchmark's rate is further than this factor from the program's, it predicts nothing. */
static const double WORST_RATE_RATIO = 1.5;
static const double NOTABLE_OTHER_WAIT_SHARE = 0.1;
/* A wake-up costs as much as dozens of acquisitions, so above this share wake-ups dominate. */
static const double DOMINANT_WAKEUP_SHARE = 0.1;
/*
 * A profile gives no upper bound on a lock's gain. Its waits leave out uncontended acquisitions,
 * releases with their wake-up calls, and the cache misses that follow a hand-over. All of those
 * count as the program's own work and CPU time, and another lock may save them.
 */
static const char NO_UPPER_LIMIT[] =
    "That is not an upper limit: a lock that is cheaper to take and release can gain much more.";

static const struct program_run *
first_profile(const struct results *results)
{
	each_program_run (run, results)
		if (run->mutexes != NULL)
			return run;
	return NULL;
}

/* Rows for spinlocks and condition variables are passed over. NULL if no other row is listed. */
static const struct mutex_record *
hottest_lock(const struct mutexes_record *mutexes)
{
	each_item (const struct mutex_record, lock, mutexes->hottest, mutexes->listed)
		if (lock->access == NULL || string_equal(lock->access, "read") ||
		    string_equal(lock->access, "write"))
			return lock;
	return NULL;
}

static const char *
command_of(const struct run_record *run)
{
	return string_kept("%s",
	    run_compares_commands(run) ? run->exec->commands.items[BEFORE] :
					 string_or(run->exec->command, "a program"));
}

/*
 * The profile counts every thread that ever contended, which may be more than were alive at once.
 * If its count is at its limit, all of the program's threads are assumed to use the mutex.
 */
static uint32_t
threads_using_mutex(const struct results *results, const struct program_run *run)
{
	const struct mutex_record *const mutex = hottest_lock(run->mutexes);
	const uint32_t contending = mutex->threads;
	const uint32_t told_apart = mutex->threads_told_apart > 0 ? mutex->threads_told_apart : 64;
	const uint32_t alive =
	    run->program_threads > 0 ? run->program_threads : program_facts(results).most_threads;

	if (contending < 2 || contending >= told_apart)
		return alive;
	return alive > 1 ? MIN(contending, alive) : contending;
}

/* A thread either holds the mutex, waits for it, or does other work, which is the think time. */
static struct mimic
mimic_of(const struct results *results, const struct program_run *run)
{
	const struct mutex_record *const mutex = hottest_lock(run->mutexes);
	const struct waiting *const figures = &mutex->figures;
	const uint32_t threads = threads_using_mutex(results, run);
	const double span_ns =
	    mutex->span_ns > 0 ? fmin(mutex->span_ns, run->real_ns) : run->real_ns;
	const double hold_ns = fmin(figures->hold_ns, span_ns);
	/* Profiling slows the program, and is assumed to lengthen holds and think times equally. */
	const double slowdown = fmax(profile_slowdown(results, run), 1);
	/* Threads that don't use the mutex, such as one that waits for connections. */
	const double other_threads = fmax((double)run->program_threads - threads, 0);
	/* Waiting for a lock that sleeps uses CPU time mostly in the kernel. */
	const double waiting_cpu_ns = strings_contain(&results->run.exec->spinning, run->lock) ?
	    figures->wait_ns :
	    fmin(figures->wait_ns, run->system_ns);
	double think_ns = threads * span_ns - figures->wait_ns - hold_ns;

	/*
	 * Leave out the time spent queueing for a CPU, since the benchmark's threads will queue
	 * too.
	 */
	if (threads > results->run.exec->cpus)
		think_ns = fmin(think_ns, run->user_ns + run->system_ns - hold_ns);
	return (struct mimic){
	    .origin = {.command = command_of(&results->run),
		.mutex = string_kept("%s", string_or(mutex->name, "?")),
		.lock =
		    string_equal(run->lock, SYSTEM_LOCK) || run_compares_commands(&results->run) ?
		    "pthread-mutex" :
		    keep(with_home(run->lock)),
		.threads = threads,
		.ops_per_sec = figures->acquisitions / span_ns * NS_PER_S * slowdown,
		.run_share = span_ns / run->real_ns,
		.wait_share = fmin(figures->wait_ns / (threads * span_ns), 1),
		.wakeup_share = run->conditions != NULL ?
		    (double)run->conditions->wakeups / figures->acquisitions :
		    NAN,
		.busy_cpus = fmax(run->user_ns + run->system_ns - waiting_cpu_ns, 0) / run->real_ns,
		.other_wait_share =
		    (run->mutexes->figures.wait_ns - figures->wait_ns +
			fmax(unexplained_ns(results, run) - other_threads * run->real_ns, 0)) /
		    (threads * run->real_ns)},
	    .hold_ns =
		(uint64_t)fmin(round(fmax(hold_ns, 0) / figures->acquisitions / slowdown), 1e18),
	    .think_ns =
		(uint64_t)fmin(round(fmax(think_ns, 0) / figures->acquisitions / slowdown), 1e18),
	    .hold_is_doubtful = figures->hold_error_ns > DOUBTFUL_HOLD_ERROR * hold_ns,
	    .hold_is_untimed = hold_ns < figures->acquisitions * run->mutexes->shortest_hold_ns};
}

bool
mimic_from_results(struct mimic *mimic, const struct results *results, struct error *error)
{
	const struct program_run *const run = first_profile(results);

	if (run == NULL)
		return fail_input(error,
		    "it has no profile of a real program; make one with exec --profile -o FILE");
	const struct mutex_record *const mutex = hottest_lock(run->mutexes);

	if (mutex == NULL || !(mutex->figures.waited > 0) || !(mutex->figures.acquisitions >= 1) ||
	    !(run->real_ns > 0))
		return fail_input(error, "no thread waited for a mutex, so there is none to mimic");
	if (mutex->access != NULL)
		return fail_input(error,
		    "the hottest lock, %s, is an rwlock; give run its times with --hold, --think "
		    "and --reads",
		    string_or(mutex->name, "?"));
	if (threads_using_mutex(results, run) < 2)
		return fail_input(error,
		    "it doesn't say how many threads used %s; profile the program again",
		    string_or(mutex->name, "?"));
	*mimic = mimic_of(results, run);
	if (mimic->hold_ns > SETTINGS[HOLD_SETTING].most ||
	    mimic->think_ns > SETTINGS[THINK_SETTING].most)
		return fail_input(error,
		    "the hottest mutex, %s, is taken too seldom to mimic: %.0f time%s in %s; try "
		    "locks with exec --locks",
		    mimic->origin.mutex, mutex->figures.acquisitions,
		    mutex->figures.acquisitions == 1 ? "" : "s",
		    format_duration(run->real_ns).chars);
	return true;
}

/* A lock at some thread count, and how many times as fast the whole program could be with it. */
struct speedup {
	const struct row *row; /* NULL if there is none */
	uint32_t threads;
	double gain;
	struct interval band; /* the model's error band, or this run's confidence interval */
	bool is_capped;       /* the benchmark gained more than the profile accounts for */
};

struct forecast {
	const struct row *baseline; /* the program's own lock and threads; NULL if simulated */
	struct speedup other_lock, more_threads;
	double gain_from_waits; /* the speed-up if nobody waited, with the program's threads */
	double rate_ratio;      /* the baseline's rate over the program's; NAN if simulated */
	bool is_poor_match;     /* then the speed-ups say nothing about the program */
};

/* Amdahl's law: the rest of the run takes as long as before. */
static double
whole_gain(const struct origin_record *origin, double gain)
{
	return 1 / (1 - origin->run_share + origin->run_share / gain);
}

static struct interval
gain_band(const struct row *row, const struct row *baseline, double baseline_rate)
{
	if (baseline == NULL)
		return (struct interval){
		    row->band.low / baseline_rate, row->band.high / baseline_rate};
	const struct interval logs = estimate_interval(row_log_ratio(row, baseline), ALPHA_95);

	return (struct interval){exp(logs.low), exp(logs.high)};
}

static void
keep_if_best(struct forecast *forecast, const struct origin_record *origin,
    const struct slice *slice, const struct row *row)
{
	struct speedup *const best = slice->group->threads == origin->threads ?
	    &forecast->other_lock :
	    &forecast->more_threads;
	const double baseline_rate =
	    forecast->baseline != NULL ? forecast->baseline->rate : origin->ops_per_sec;
	const struct interval band = gain_band(row, forecast->baseline, baseline_rate);

	if (slice->group->threads == origin->threads && string_equal(row->lock, origin->lock))
		return;
	if (row->rate > 0 && (best->row == NULL || row->rate > best->row->rate))
		*best = (struct speedup){row, slice->group->threads,
		    whole_gain(origin, row->rate / baseline_rate),
		    {whole_gain(origin, band.low), whole_gain(origin, band.high)}, false};
}

static void
cap_speedup(struct speedup *speedup, double cap)
{
	speedup->is_capped = speedup->gain > cap;
	speedup->gain = fmin(speedup->gain, cap);
	if (speedup->band.low > cap)
		speedup->band.low = cap;
	if (speedup->band.high > cap)
		speedup->band.high = cap;
}

/* A forecast uses the run's first scenario, in its commonest regime. */
static bool
is_forecast_slice(const struct summary *summary, const struct slice *slice)
{
	return slice->scenario == summary->slices->scenario && slice_is_commonest(summary, slice);
}

static struct forecast
forecast_make(const struct summary *summary)
{
	const struct origin_record *const origin = summary->run->from;
	const bool is_simulated = summary->run->source == SIMULATED;
	struct forecast forecast = {.gain_from_waits = 1, .rate_ratio = NAN};

	each_slice (slice, summary)
		each_row (row, slice)
			if (!is_simulated && is_forecast_slice(summary, slice) &&
			    slice->group->threads == origin->threads &&
			    string_equal(row->lock, origin->lock) && row->rate > 0)
				forecast.baseline = row;
	if (summary->slice_count == 0 || (!is_simulated && forecast.baseline == NULL))
		return forecast;
	const double at_once =
	    is_simulated ? origin->threads : fmin(origin->threads, summary->run->machine.cpus);
	const double hold_ns = (double)summary->slices->scenario->hold_ns,
		     think_ns = (double)summary->slices->scenario->think_ns;

	each_slice (slice, summary)
		each_row (row, slice)
			if (is_forecast_slice(summary, slice) &&
			    slice->group->threads >= origin->threads)
				keep_if_best(&forecast, origin, slice, row);
	const double best_rate = NS_PER_S / fmax(hold_ns, (hold_ns + think_ns) / at_once);

	/* The speed-up at which the program, with all of its other threads, would use every CPU. */
	const double cpu_limit = is_simulated || !(origin->busy_cpus > 0) ?
	    INFINITY :
	    fmax(summary->run->machine.cpus / origin->busy_cpus, 1);
	/* fmin() ignores the second figure if the file has no wait_share. */
	const double mutex_limit =
	    fmin(best_rate / origin->ops_per_sec, 1 / (1 - origin->wait_share));

	forecast.gain_from_waits = fmin(fmax(whole_gain(origin, mutex_limit), 1), cpu_limit);
	cap_speedup(&forecast.other_lock, forecast.gain_from_waits);
	cap_speedup(&forecast.more_threads, cpu_limit);
	if (is_simulated)
		return forecast;
	forecast.rate_ratio = forecast.baseline->rate / origin->ops_per_sec;
	forecast.is_poor_match = fabs(log(forecast.rate_ratio)) > log(WORST_RATE_RATIO);
	return forecast;
}

static const char *
gain_in_words(struct speedup speedup)
{
	if (speedup.is_capped)
		return string_kept("about %.2f times its present speed%s", speedup.gain,
		    speedup.row->is_simulated ? " (simulated)" : "");
	if (isnan(speedup.band.low))
		return string_kept("about %.2f times its present speed (%s)", speedup.gain,
		    speedup.row->is_simulated ? "simulated" : "from too few rounds to test");
	if (speedup.row->is_simulated)
		return string_kept("%.2g to %.2g times its present speed (simulated)",
		    speedup.band.low, speedup.band.high);
	return string_kept("about %.2f times its present speed (%.2f to %.2f by noise alone)",
	    speedup.gain, speedup.band.low, speedup.band.high);
}

static char *
forecast_caveats(const struct origin_record *origin, double rate_ratio)
{
	struct text words = {0};

	text_add(&words,
	    "This forecast uses mean times and leaves out the program's own cache misses, so it "
	    "may "
	    "be far off. Check a lock with 'lockbench exec'.");
	if (!isnan(rate_ratio))
		text_add(&words,
		    " With %s, the benchmark took the lock %.2f times as often as the program did.",
		    origin->lock, rate_ratio);
	if (origin->other_wait_share > NOTABLE_OTHER_WAIT_SHARE)
		text_add(&words,
		    " The program's threads also spent %s of their time waiting for other things, "
		    "which the benchmark leaves out.",
		    format_share(fmin(origin->other_wait_share, 1)).chars);
	return words.chars;
}

void
add_forecast(struct strings *sentences, const struct summary *summary)
{
	const struct origin_record *const origin = summary->run->from;

	if (origin == NULL)
		return;
	const struct forecast forecast = forecast_make(summary);
	const struct speedup other = forecast.other_lock, more = forecast.more_threads;
	struct text words = {0};

	text_add(&words, "This mimics %s in %s, which %s used for %s of its run.", origin->mutex,
	    origin->command, format_threads(origin->threads).chars,
	    format_share(origin->run_share).chars);
	if (origin->wakeup_share > DOMINANT_WAKEUP_SHARE) {
		strings_add(sentences,
		    "%s There is no forecast, because the program's threads were woken from "
		    "condition "
		    "variables %.0f times for every 100 acquisitions of that mutex. Its speed "
		    "depends on those "
		    "wake-ups, and this benchmark has none. Try locks in the program itself, with "
		    "'lockbench exec --locks'.",
		    text_keep(&words), 100 * origin->wakeup_share);
		return;
	}
	if ((other.row != NULL && other.row->slice->stalls_hide_winner) ||
	    (more.row != NULL && more.row->slice->stalls_hide_winner)) {
		strings_add(sentences,
		    "%s There is no forecast for other locks, because stalls disturbed the "
		    "measurement.",
		    text_keep(&words));
		return;
	}
	if (forecast.is_poor_match)
		text_add(&words,
		    " The benchmark's rate is too far from the program's, so there is no forecast "
		    "for "
		    "other locks.");
	else if (other.row != NULL)
		text_add(&words, " With %s, the whole program could run at %s.", other.row->lock,
		    gain_in_words(other));
	if (other.is_capped && !forecast.is_poor_match)
		text_add(&words,
		    " The benchmark gained more, but the forecast counts only the program's "
		    "measured waits and free CPUs. %s",
		    NO_UPPER_LIMIT);
	else if (other.row != NULL || forecast.is_poor_match)
		text_add(&words, " Ending its measured waits alone would give about %.2f times. %s",
		    forecast.gain_from_waits, NO_UPPER_LIMIT);
	if (more.row != NULL && !forecast.is_poor_match)
		text_add(&words,
		    " If its work can be divided among %s, then with %s it could run at %s.",
		    format_threads(more.threads).chars, more.row->lock, gain_in_words(more));
	if (other.row == NULL && more.row == NULL)
		text_add(&words,
		    " To learn what it could gain, run again with that many threads and another "
		    "lock.");
	strings_take(sentences, words.chars);
	if (other.row != NULL || more.row != NULL)
		strings_take(sentences, forecast_caveats(origin, forecast.rate_ratio));
}
