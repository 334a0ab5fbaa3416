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
/* A hold of this many times the mean is unlike any in the benchmark. */
static const double LONG_HOLD_RATIO = 10;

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

/*
 * The call site whose long holds caused most of the waiting, or NULL. Either its usual hold is
 * long, or it has a hold as long as the mean wait, which is far longer than a queue of mean holds.
 */
static const char *
long_hold_site(const struct mutex_record *mutex, uint32_t threads)
{
	const struct waiting *const all = &mutex->figures;
	const double long_ns = LONG_HOLD_RATIO * all->hold_ns / all->acquisitions;

	each_item (const struct site_record, site, mutex->sites, mutex->listed_sites) {
		const struct waiting *const own = &site->figures;
		const double mean_wait_ns = own->caused_wait_ns / all->waited;

		if (own->caused_wait_ns > all->wait_ns / 2 &&
		    (own->hold_ns / own->acquisitions > long_ns ||
			(mean_wait_ns > threads * long_ns && own->max_hold_ns >= mean_wait_ns)))
			return site_in_brief(site);
	}
	return NULL;
}

/* How long the mutex's threads slept, apart from waiting for locks. */
static double
other_sleep_ns(const struct results *results, const struct program_run *run, uint32_t threads)
{
	/* Threads that don't use the mutex, such as one that waits for connections, may sleep. */
	const double idle_ns = fmax((double)run->program_threads - threads, 0) * run->real_ns;

	return fmax(unexplained_ns(results, run) - idle_ns, 0);
}

static struct origin_record
origin_of(
    const struct results *results, const struct program_run *run, uint32_t threads, double span_ns)
{
	const struct program_record *const exec = results->run.exec;
	const struct mutex_record *const mutex = hottest_lock(run->mutexes);
	const double wait_ns = mutex->figures.wait_ns, acquisitions = mutex->figures.acquisitions;
	const bool has_sides = run_compares_commands(&results->run);
	const char *const command = has_sides ? exec->commands.items[BEFORE] : exec->command;
	const double other_wait_ns =
	    run->mutexes->figures.wait_ns - wait_ns + other_sleep_ns(results, run, threads);
	/* Waiting for a lock that sleeps uses CPU time mostly in the kernel. */
	const double waiting_cpu_ns =
	    strings_contain(&exec->spinning, run->lock) ? wait_ns : fmin(wait_ns, run->system_ns);

	return (struct origin_record){.command = string_kept("%s", string_or(command, "a program")),
	    .mutex = string_kept("%s", string_or(mutex->name, "?")),
	    .lock = has_sides || string_equal(run->lock, SYSTEM_LOCK) ? "pthread-mutex" :
									keep(with_home(run->lock)),
	    .threads = threads,
	    .long_hold_site = long_hold_site(mutex, threads),
	    .ops_per_sec = acquisitions / span_ns * NS_PER_S,
	    .run_share = span_ns / run->real_ns,
	    .wait_share = fmin(wait_ns / (threads * span_ns), 1),
	    .wakeup_share =
		run->conditions != NULL ? (double)run->conditions->wakeups / acquisitions : NAN,
	    .busy_cpus = fmax(run->user_ns + run->system_ns - waiting_cpu_ns, 0) / run->real_ns,
	    .other_wait_share = other_wait_ns / (threads * run->real_ns)};
}

/* A thread either holds the mutex, waits for it, or does other work, which is the think time. */
static struct mimic
mimic_of(const struct results *results, const struct program_run *run, uint32_t threads)
{
	const struct mutex_record *const mutex = hottest_lock(run->mutexes);
	const struct waiting *const figures = &mutex->figures;
	const double span_ns =
	    mutex->span_ns > 0 ? fmin(mutex->span_ns, run->real_ns) : run->real_ns;
	const double hold_ns = fmin(figures->hold_ns, span_ns);
	/* Profiling slows the program, and is assumed to lengthen holds and think times equally. */
	const double slowdown = fmax(profile_slowdown(results, run), 1);
	struct mimic mimic = {.origin = origin_of(results, run, threads, span_ns)};
	const double cpu_ns = run->user_ns + run->system_ns;
	/* A holder may sleep, and is assumed to do so as much as its thread does at other times. */
	const double hold_cpu_ns =
	    hold_ns * cpu_ns / fmax(cpu_ns + other_sleep_ns(results, run, threads), 1);
	double think_ns = threads * span_ns - figures->wait_ns - hold_ns;

	/* Leave out the time spent queueing for a CPU, since the benchmark will queue too. */
	if (threads > results->run.exec->cpus)
		think_ns = fmin(think_ns, cpu_ns - hold_cpu_ns);
	mimic.origin.ops_per_sec *= slowdown;
	mimic.hold_ns = round(fmax(hold_ns, 0) / figures->acquisitions / slowdown);
	mimic.think_ns = round(fmax(think_ns, 0) / figures->acquisitions / slowdown);
	if (hold_ns < figures->acquisitions * run->mutexes->shortest_hold_ns)
		mimic.caveat = "; that hold is below what can be timed";
	else if (figures->hold_error_ns > DOUBTFUL_HOLD_ERROR * hold_ns)
		mimic.caveat = "; that hold is doubtful, so profile a longer run";
	return mimic;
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
	const uint32_t threads = threads_using_mutex(results, run);

	if (mutex->access != NULL)
		return fail_input(error,
		    "the hottest lock, %s, is an rwlock; give run its times with --hold, --think "
		    "and --reads",
		    string_or(mutex->name, "?"));
	if (threads < 2)
		return fail_input(error,
		    "it doesn't say how many threads used %s; profile the program again",
		    string_or(mutex->name, "?"));
	*mimic = mimic_of(results, run, threads);
	if (mimic->hold_ns > (double)SETTINGS[HOLD_SETTING].most ||
	    mimic->think_ns > (double)SETTINGS[THINK_SETTING].most)
		return fail_input(error,
		    "the hottest mutex, %s, is taken too seldom to mimic: %.0f time%s in %s; try "
		    "locks with exec --locks",
		    mimic->origin.mutex, mutex->figures.acquisitions,
		    mutex->figures.acquisitions == 1 ? "" : "s",
		    format_duration(run->real_ns).chars);
	return true;
}

/* Amdahl's law: the rest of the run takes as long as before. */
static double
whole_gain(const struct origin_record *origin, double gain)
{
	return 1 / (1 - origin->run_share + origin->run_share / gain);
}

/* The rows that a forecast rests on. Each is NULL if the run lacks it. */
struct forecast {
	const struct row *baseline;                  /* the program's own lock and threads */
	const struct row *other_lock, *more_threads; /* the fastest of each kind */
};

static bool
is_faster(const struct row *row, const struct row *best)
{
	return row->rate > (best != NULL ? best->rate : 0);
}

static bool
is_disturbed(const struct row *row)
{
	return row != NULL && row->slice->stalls_hide_winner;
}

/* A forecast uses the run's first scenario, in its commonest regime. */
static struct forecast
find_rows(const struct summary *summary)
{
	const struct origin_record *const origin = summary->run->from;
	const struct row *best = NULL;
	struct forecast forecast = {0};

	each_slice (slice, summary) {
		if (slice->scenario != summary->slices->scenario ||
		    !slice_is_commonest(summary, slice) || slice->group->threads < origin->threads)
			continue;
		const bool has_more_threads = slice->group->threads > origin->threads;
		const struct row *fastest = NULL;

		each_row (row, slice) {
			const bool is_own = string_equal(row->lock, origin->lock);

			if (!has_more_threads && is_own && row->rate > 0)
				forecast.baseline = row;
			if (!has_more_threads && !is_own && is_faster(row, forecast.other_lock))
				forecast.other_lock = row;
			if (is_faster(row, fastest))
				fastest = row;
		}
		/* Slices are in order of threads, and more count only if they beat a tie with
		 * fewer. */
		if (fastest != NULL && (best == NULL || TIED_RATIO * fastest->rate > best->rate)) {
			best = fastest;
			forecast.more_threads = has_more_threads ? best : NULL;
		}
	}
	return forecast;
}

/* The speed-up at which the program, with all of its other threads, would use every CPU. */
static double
gain_from_free_cpus(const struct run_record *run)
{
	if (run->source == SIMULATED || !(run->from->busy_cpus > 0))
		return INFINITY;
	return fmax(run->machine.cpus / run->from->busy_cpus, 1);
}

/* The speed-up if nobody waited for the mutex, and all else took as long as before. */
static double
gain_from_waits(const struct summary *summary)
{
	const struct run_record *const run = summary->run;
	const struct origin_record *const origin = run->from;
	const double at_once =
	    run->source == SIMULATED ? origin->threads : fmin(origin->threads, run->machine.cpus);
	const double hold_ns = (double)summary->slices->scenario->hold_ns,
		     think_ns = (double)summary->slices->scenario->think_ns;
	const double best_rate = NS_PER_S / fmax(hold_ns, (hold_ns + think_ns) / at_once);
	/* fmin() ignores the second figure if the file has no wait_share. */
	const double gain = fmin(best_rate / origin->ops_per_sec, 1 / (1 - origin->wait_share));

	return fmin(fmax(whole_gain(origin, gain), 1), gain_from_free_cpus(run));
}

/*
 * Says how fast the program could be with that row's lock. The gain is over the benchmark's own
 * baseline: one over the program's rate would credit the lock with a faster machine.
 * Returns whether `cap` lowered it.
 */
static bool
add_speed(struct text *words, const struct origin_record *origin, const struct row *row,
    const struct row *baseline, double cap)
{
	const double gain = whole_gain(origin, row->rate / baseline->rate);
	/* The model's error bands, or else this run's confidence interval. */
	struct interval band = {
	    row->band.low / baseline->band.high, row->band.high / baseline->band.low};

	if (!row->is_simulated) {
		const struct interval logs =
		    estimate_interval(row_log_ratio(row, baseline), ALPHA_95);

		band = (struct interval){exp(logs.low), exp(logs.high)};
	}
	const double low = fmin(whole_gain(origin, band.low), cap),
		     high = fmin(whole_gain(origin, band.high), cap);

	if (row->is_simulated && high - low >= 0.1)
		text_add(words, "%.2g to %.2g", low, high);
	else
		text_add(words, "about %.2f", fmin(gain, cap));
	if (row->is_simulated)
		text_add(words, " times its present lock's speed on that machine (simulated).");
	else if (isnan(band.low))
		text_add(words, " times its present speed (from too few rounds to test).");
	else if (gain > cap)
		text_add(words, " times its present speed.");
	else
		text_add(
		    words, " times its present speed (%.2f to %.2f by noise alone).", low, high);
	return gain > cap;
}

static void
add_gains(struct text *words, const struct summary *summary, struct forecast forecast)
{
	const struct origin_record *const origin = summary->run->from;
	const double cap = gain_from_waits(summary);

	if (forecast.other_lock != NULL) {
		text_add(
		    words, " With %s, the whole program could run at ", forecast.other_lock->lock);
		if (!add_speed(words, origin, forecast.other_lock, forecast.baseline, cap))
			text_add(words,
			    " Ending its measured waits alone would give about %.2f times.", cap);
		/*
		 * A profile's waits leave out uncontended acquisitions, releases, and the cache
		 * misses after a hand-over. Another lock may save those too, so the cap is no upper
		 * bound.
		 */
		text_add(words,
		    " The forecast counts only the waiting that could be saved, so the real gain "
		    "can be much larger or smaller.");
	}
	if (forecast.more_threads != NULL) {
		text_add(words,
		    " If its work can be divided among %s, then with %s it could run at ",
		    format_threads(forecast.more_threads->slice->group->threads).chars,
		    forecast.more_threads->lock);
		add_speed(words, origin, forecast.more_threads, forecast.baseline,
		    gain_from_free_cpus(summary->run));
	}
}

static char *
forecast_caveats(const struct origin_record *origin, double rate_ratio)
{
	struct text words = {0};

	text_add(&words,
	    "The benchmark uses mean times, and leaves out the program's own cache misses. Check a "
	    "lock with 'lockbench exec'.");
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
	const struct forecast forecast = find_rows(summary);
	/* A simulated machine isn't the one that was profiled, so its rate may well differ. */
	const double rate_ratio = forecast.baseline != NULL && !forecast.baseline->is_simulated ?
	    forecast.baseline->rate / origin->ops_per_sec :
	    NAN;
	char *caveats = NULL;
	struct text words = {0};

	text_add(&words, "This mimics %s in %s, which %s took on and off during %s of the run.",
	    origin->mutex, origin->command, format_threads(origin->threads).chars,
	    format_share(origin->run_share).chars);
	if (origin->wakeup_share > DOMINANT_WAKEUP_SHARE) {
		text_add(&words,
		    " There is no forecast, because the program's threads were woken from "
		    "condition variables %.0f times for every 100 acquisitions of that mutex. Its "
		    "speed depends on those wake-ups, and this benchmark has none. Try locks in "
		    "the program itself, with 'lockbench exec --locks'.",
		    100 * origin->wakeup_share);
	} else if (origin->long_hold_site != NULL) {
		text_add(&words,
		    " There is no forecast, because a few long holds at %s caused most of the "
		    "waiting, and this benchmark has none. Another lock can't save that waiting, "
		    "so shorten those holds.",
		    origin->long_hold_site);
	} else if (forecast.baseline == NULL) {
		text_add(&words,
		    " There is no forecast, because this run has no figure for the program's own "
		    "lock, %s, with that many threads.",
		    origin->lock);
	} else if (forecast.other_lock == NULL && forecast.more_threads == NULL) {
		text_add(&words, " To learn what it could gain, run again with another lock.");
	} else if (is_disturbed(forecast.other_lock) || is_disturbed(forecast.more_threads)) {
		text_add(&words,
		    " There is no forecast for other locks, because stalls disturbed the "
		    "measurement.");
	} else if (fabs(log(rate_ratio)) > log(WORST_RATE_RATIO)) {
		text_add(&words,
		    " There is no forecast, because the benchmark doesn't behave like the program: "
		    "with %s, it took the lock %.2f times as often. Try locks in the program "
		    "itself, with 'lockbench exec --locks'.",
		    origin->lock, rate_ratio);
	} else {
		add_gains(&words, summary, forecast);
		caveats = forecast_caveats(origin, rate_ratio);
	}
	strings_take(sentences, words.chars);
	if (caveats != NULL)
		strings_take(sentences, caveats);
}
