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

static struct origin_record
origin_of(
    const struct results *results, const struct program_run *run, uint32_t threads, double span_ns)
{
	const struct program_record *const exec = results->run.exec;
	const struct mutex_record *const mutex = hottest_lock(run->mutexes);
	const double wait_ns = mutex->figures.wait_ns, acquisitions = mutex->figures.acquisitions;
	const bool has_sides = run_compares_commands(&results->run);
	const char *const command = has_sides ? exec->commands.items[BEFORE] : exec->command;
	/* Threads that don't use the mutex, such as one that waits for connections, may sleep. */
	const double idle_ns = fmax((double)run->program_threads - threads, 0) * run->real_ns;
	const double other_wait_ns = run->mutexes->figures.wait_ns - wait_ns +
	    fmax(unexplained_ns(results, run) - idle_ns, 0);
	/* Waiting for a lock that sleeps uses CPU time mostly in the kernel. */
	const double waiting_cpu_ns =
	    strings_contain(&exec->spinning, run->lock) ? wait_ns : fmin(wait_ns, run->system_ns);

	return (struct origin_record){.command = string_kept("%s", string_or(command, "a program")),
	    .mutex = string_kept("%s", string_or(mutex->name, "?")),
	    .lock = has_sides || string_equal(run->lock, SYSTEM_LOCK) ? "pthread-mutex" :
									keep(with_home(run->lock)),
	    .threads = threads,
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
	double think_ns = threads * span_ns - figures->wait_ns - hold_ns;

	/* Leave out the time spent queueing for a CPU, since the benchmark will queue too. */
	if (threads > results->run.exec->cpus)
		think_ns = fmin(think_ns, run->user_ns + run->system_ns - hold_ns);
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
	const struct row *baseline; /* the program's own lock and threads, unless simulated */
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
	const bool is_simulated = summary->run->source == SIMULATED;
	struct forecast forecast = {0};

	each_slice (slice, summary) {
		const uint32_t threads = slice->group->threads;

		if (slice->scenario != summary->slices->scenario ||
		    !slice_is_commonest(summary, slice))
			continue;
		each_row (row, slice) {
			const bool is_own = string_equal(row->lock, origin->lock);

			if (threads == origin->threads && is_own && !is_simulated && row->rate > 0)
				forecast.baseline = row;
			if (threads == origin->threads && !is_own &&
			    is_faster(row, forecast.other_lock))
				forecast.other_lock = row;
			if (threads > origin->threads && is_faster(row, forecast.more_threads))
				forecast.more_threads = row;
		}
	}
	return is_simulated || forecast.baseline != NULL ? forecast : (struct forecast){0};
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

/* Says how fast the program could be with that row's lock. Returns whether `cap` lowered that. */
static bool
add_speed(struct text *words, const struct origin_record *origin, const struct row *row,
    const struct row *baseline, double cap)
{
	const double rate = baseline != NULL ? baseline->rate : origin->ops_per_sec;
	const double gain = whole_gain(origin, row->rate / rate);
	/* The model's error band, or else this run's confidence interval. */
	struct interval band = {row->band.low / rate, row->band.high / rate};

	if (baseline != NULL) {
		const struct interval logs =
		    estimate_interval(row_log_ratio(row, baseline), ALPHA_95);

		band = (struct interval){exp(logs.low), exp(logs.high)};
	}
	const double low = fmin(whole_gain(origin, band.low), cap),
		     high = fmin(whole_gain(origin, band.high), cap);

	if (gain > cap || isnan(band.low))
		text_add(words, "about %.2f times its present speed", fmin(gain, cap));
	else if (row->is_simulated)
		text_add(words, "%.2g to %.2g times its present speed", low, high);
	else
		text_add(words, "about %.2f times its present speed (%.2f to %.2f by noise alone)",
		    gain, low, high);
	if (row->is_simulated || isnan(band.low))
		text_add(words, " (%s)",
		    row->is_simulated ? "simulated" : "from too few rounds to test");
	text_add(words, ".");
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
		if (add_speed(words, origin, forecast.other_lock, forecast.baseline, cap))
			text_add(words,
			    " The benchmark gained more, but the forecast counts only the "
			    "program's measured waits and free CPUs.");
		else
			text_add(words,
			    " Ending its measured waits alone would give about %.2f times.", cap);
		text_add(words, " %s", NO_UPPER_LIMIT);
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
	    "This forecast uses mean times and leaves out the program's own cache misses, so it "
	    "may be far off. Check a lock with 'lockbench exec'.");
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
	const double rate_ratio =
	    forecast.baseline != NULL ? forecast.baseline->rate / origin->ops_per_sec : NAN;
	char *caveats = NULL;
	struct text words = {0};

	text_add(&words, "This mimics %s in %s, which %s used for %s of its run.", origin->mutex,
	    origin->command, format_threads(origin->threads).chars,
	    format_share(origin->run_share).chars);
	if (origin->wakeup_share > DOMINANT_WAKEUP_SHARE) {
		text_add(&words,
		    " There is no forecast, because the program's threads were woken from "
		    "condition variables %.0f times for every 100 acquisitions of that mutex. Its "
		    "speed depends on those wake-ups, and this benchmark has none. Try locks in "
		    "the program itself, with 'lockbench exec --locks'.",
		    100 * origin->wakeup_share);
	} else if (forecast.other_lock == NULL && forecast.more_threads == NULL) {
		text_add(&words,
		    " To learn what it could gain, run again with that many threads and another "
		    "lock.");
	} else if (is_disturbed(forecast.other_lock) || is_disturbed(forecast.more_threads)) {
		text_add(&words,
		    " There is no forecast for other locks, because stalls disturbed the "
		    "measurement.");
	} else if (fabs(log(rate_ratio)) > log(WORST_RATE_RATIO)) {
		text_add(&words,
		    " With %s, the benchmark took the lock %.2f times as often as the program did, "
		    "so there is no forecast for other locks. Try them in the program itself, with "
		    "'lockbench exec --locks'.",
		    origin->lock, rate_ratio);
	} else {
		add_gains(&words, summary, forecast);
		caveats = forecast_caveats(origin, rate_ratio);
	}
	strings_take(sentences, words.chars);
	if (caveats != NULL)
		strings_take(sentences, caveats);
}
