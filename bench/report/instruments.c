/* The tables of --profile and --latency, and the sentences that explain them. */
#include <math.h>

#include "analysis/explanation.h"
#include "report/report.h"

static const char PROFILE_KEY[] = "Profile. \"waited\" is the share of acquisitions that had to "
				  "wait. \"wait\" and \"work\" are shares of the threads' time.";
static const char NO_COUNTERS_NOTE[] =
    "Some hardware counters (cycles, instructions, cache misses) are not available.";
static const char LATENCY_KEY[] =
    "Time to acquire the workload's first lock. \"longest run\" is the "
    "most acquisitions in a row by one thread. A + marks a wait that may have gone on after "
    "measuring stopped.";
static const char WORST_THREAD_NOTE[] =
    "A starved thread has few waits, so percentiles of all threads can hide it. \"worst thread\" "
    "is the one with the longest mean wait in each window.";

/* A lock is no bottleneck if threads wait for it for less than this share of their time. */
static const double LEAST_BOTTLENECK_WAIT = 0.01;

static const char *
gain_in_words(double gain)
{
	if (gain >= 9)
		return string_kept("the workload could be at most %.0f times as fast", 1 + gain);
	return string_kept("speed could rise by at most %s", format_share(gain).chars);
}

/* Names the bottleneck, and the most that removing its wait could gain. */
static const char *
profile_in_words(const struct row *row, const struct profile *profile)
{
	static const char *const names[] = {"cycles", "instructions", "cache misses"};
	const struct lock_profile *const worst = &profile->locks[profile->bottleneck];
	const char *const label = row_label(row);
	struct text words = {0};

	if (profile->oversubscribed)
		text_add(&words, "%s: waits and work include time spent without a CPU.", label);
	else if (isnan(worst->most_gain))
		text_add(&words,
		    "%s: the operations are too short to profile well; add --hold or --think.",
		    label);
	else if (worst->whole_wait_share < LEAST_BOTTLENECK_WAIT)
		text_add(&words, "%s: no lock is a bottleneck. Without waits for the %s, %s.",
		    label, worst->whole_name, gain_in_words(worst->most_gain));
	else
		text_add(&words, "%s: the bottleneck is the %s. Without waits for it, %s.", label,
		    worst->whole_name, gain_in_words(worst->most_gain));
	if (!isfinite(profile->switches))
		return text_keep(&words);
	text_add(&words, " Per operation: %s context switches", format_si(profile->switches).chars);
	for (int i = 0; i < COUNTER_COUNT; i++)
		if (isfinite(profile->counters[i]))
			text_add(
			    &words, ", %s %s", format_si(profile->counters[i]).chars, names[i]);
	text_add(&words, ".");
	return text_keep(&words);
}

void
add_bottlenecks(struct strings *sentences, const struct summary *summary)
{
	each_slice (slice, summary) {
		if (!slice_is_commonest(summary, slice) ||
		    !slice_has_most_threads(summary, slice) || slice->row_count == 0)
			continue;
		const struct profile profile = row_profile(slice->rows, slice->group);
		const struct lock_profile *const worst = &profile.locks[profile.bottleneck];

		if (profile.lock_count > 0 && !isnan(worst->most_gain))
			strings_add(sentences,
			    "On %s, with %s at %s, the profile finds %s bottleneck.",
			    scenario_title(slice->scenario), row_label(slice->rows),
			    format_threads(slice->group->threads).chars,
			    worst->whole_wait_share < LEAST_BOTTLENECK_WAIT ?
				"no lock to be a" :
				string_kept("the %s to be the", worst->whole_name));
	}
}

/* Both tables start with these columns. */
static void
begin_row(
    struct table *table, const struct summary *summary, const struct row *row, const char *label)
{
	table_begin_row(table);
	put_cell(table, row->lock, row->scenario, row->threads, false);
	put_text(table, "side", NULL, SIDE_NAMES[row->cell->side]);
	put_text(table, "regime", NULL, regime_name(row->slice->regime_ns));
	put_text(table, "source", NULL, SOURCE_NAMES[summary->run->source]);
	put_text(table, NULL, "lock", label);
}

static void
add_heading(struct table *table, const struct summary *summary, const struct slice *slice)
{
	table_add_heading(
	    table, slice_heading(summary, slice, format_threads(slice->group->threads).chars));
}

/* A row for each of the workload's locks, and then one for the time outside them. */
static void
add_profile(struct table *table, const struct summary *summary, const struct row *row,
    const struct profile *profile)
{
	const struct lock_profile outside = {.name = "outside locks",
	    .acquisitions = NAN,
	    .waited_share = NAN,
	    .wait_share = NAN,
	    .hold_share = profile->outside_share,
	    .most_gain = NAN};

	for (size_t i = 0; i <= profile->lock_count; i++) {
		const bool is_lock = i < profile->lock_count;
		const struct lock_profile *const part = is_lock ? &profile->locks[i] : &outside;

		begin_row(table, summary, row, i == 0 ? row_label(row) : "");
		put_text(table, "part", "time goes to", part->name);
		put_number(table, "acquisitions", "taken", format_large_count, part->acquisitions);
		put_number(table, "waited_share", "waited", format_share, part->waited_share);
		put_number(table, "wait_share", "wait", format_share, part->wait_share);
		put_number(table, "hold_share", "work", format_share, part->hold_share);
		put_data(table, "most_gain", part->most_gain);
		put_data(table, "bottleneck", is_lock ? (double)(i == profile->bottleneck) : NAN);
		put_data(table, "cycles_per_op", profile->counters[CYCLES]);
		put_data(table, "instructions_per_op", profile->counters[INSTRUCTIONS]);
		put_data(table, "cache_misses_per_op", profile->counters[CACHE_MISSES]);
		put_data(table, "switches_per_op", profile->switches);
		put_later_settings(table, row->scenario);
		put_number(table, "cpus_used", "CPUs", format_one_decimal, row->cpus_used)->text =
		    i > 0 && !isnan(row->cpus_used) ? "" : NULL;
	}
}

struct table
profile_table(const struct summary *summary)
{
	struct table table = {0};
	bool lacks_counters = false;

	add_profile(&table, summary, &BLANK_ROW, &(struct profile){0});
	table_keep_only_columns(&table);
	strings_add(&table.before, "%s", PROFILE_KEY);
	each_slice (slice, summary) {
		struct strings remarks = {0};

		each_row (row, slice) {
			const struct profile profile = row_profile(row, slice->group);

			if (profile.lock_count == 0)
				continue;
			if (remarks.count == 0)
				add_heading(&table, summary, slice);
			add_profile(&table, summary, row, &profile);
			strings_add(&remarks, "%s", profile_in_words(row, &profile));
			for (int i = 0; i < COUNTER_COUNT; i++)
				lacks_counters |= !isfinite(profile.counters[i]);
		}
		strings_keep(remarks);
		for (size_t i = 0; i < remarks.count; i++)
			table_add_remark(&table, remarks.items[i]);
	}
	if (lacks_counters && summary->run->source != SIMULATED)
		strings_add(&table.after, "%s", NO_COUNTERS_NOTE);
	return table;
}

/* The percentiles and the longest wait. Returns the keys of those that are only lower bounds. */
static const char *
put_waits(struct table *table, const struct latency *latency, bool with_percentiles)
{
	static const struct {
		const char *key, *heading;
		double share;
	} columns[] = {{"p50_ns", "p50", 0.5}, {"p99_ns", "p99", 0.99}, {"p999_ns", "p99.9", 0.999},
	    {"max_ns", "max", 1}};
	struct text bounds = {0};

	for (size_t i = 0; i < COUNT_OF(columns); i++) {
		struct value *const wait =
		    put_number(table, columns[i].key, columns[i].heading, format_duration, NAN);

		if (latency->falls_behind)
			wait->text = i == 0 ? CANT_KEEP_UP : NULL;
		else if (columns[i].share == 1)
			wait->number = latency->max_ns;
		else if (with_percentiles)
			wait->number = latency_percentile_ns(latency, columns[i].share);
		if (latency->may_be_cut_off &&
		    wait_nears_window(wait->number, latency->window_ns)) {
			wait->text = string_kept("%s+", format_duration(wait->number).chars);
			text_add_item(&bounds, " ", "%s", columns[i].key);
		}
	}
	return keep(bounds.chars);
}

static void
add_waits(struct table *table, const struct summary *summary, const struct row *row,
    enum thread_role role, const struct latency *latency)
{
	const char *const name = scenario_role_name(row->scenario, role);
	const char *const access = scenario_has_readers(row->scenario) ? ACCESS_NAMES[role] : NULL;
	const bool is_worst = latency->is_of_worst_thread;
	struct text label = {0};

	text_add(&label, "%s", row_label(row));
	if (access != NULL)
		text_add(&label, ", %ss", access);
	else if (name != NULL)
		text_add(&label, ", %s", name);
	if (is_worst)
		text_add(&label, ", worst thread");
	begin_row(table, summary, row, text_keep(&label));
	/* Percentiles of all threads would mislead where they hide a starved one. */
	const char *const bounds = put_waits(
	    table, latency, is_worst || !row_latency_to_compare(row, role).is_of_worst_thread);

	put_number(table, "longest_run", "longest run", format_count, latency->longest_run);
	put_number(table, "waits", "waits", format_large_count, (double)latency->waits.total);
	put_data(table, "clock_cost_ns", latency->clock_cost_ns);
	put_data(table, "clock_step_ns", latency->clock_step_ns);
	put_number(table, "window_ns", "window", format_duration, latency->window_ns);
	put_text(table, "access", NULL, access);
	put_later_settings(table, row->scenario);
	put_number(table, "cpus_used", "CPUs", format_one_decimal, is_worst ? NAN : row->cpus_used);
	put_text(table, "role", NULL,
	    is_worst ? string_kept("worst %s", string_or(name, "thread")) : name);
	put_text(table, "lower_bounds", NULL, bounds);
}

/* If one lock's worst thread is shown apart, so are the other locks', to compare it with. */
static bool
shows_worst_threads(const struct slice *slice, enum thread_role role)
{
	each_row (row, slice)
		if (row_latency_hides_a_thread(row, role))
			return true;
	return false;
}

struct table
latency_table(const struct summary *summary)
{
	struct table table = {0};
	double cost_ns = NAN, step_ns = NAN;
	bool has_worst_threads = false;

	add_waits(&table, summary, &BLANK_ROW, FIRST_ROLE, &(struct latency){0});
	table_keep_only_columns(&table);
	strings_add(&table.before, "%s", LATENCY_KEY);
	each_slice (slice, summary) {
		const size_t first_line = table.line_count;
		const bool shows_worst[] = {shows_worst_threads(slice, FIRST_ROLE),
		    shows_worst_threads(slice, SECOND_ROLE)};

		for (size_t i = 0; i < slice->row_count * ROLE_COUNT; i++) {
			const struct row *const row = &slice->rows[i / ROLE_COUNT];
			const enum thread_role role = (enum thread_role)(i % ROLE_COUNT);
			const struct latency all = row_latency(row, role, OF_ALL_THREADS);
			const struct latency worst = row_latency(row, role, OF_WORST_THREAD);

			if (all.waits.total == 0)
				continue;
			if (table.line_count == first_line)
				add_heading(&table, summary, slice);
			add_waits(&table, summary, row, role, &all);
			cost_ns = fmin(cost_ns, all.clock_cost_ns);
			step_ns = fmin(step_ns, all.clock_step_ns);
			if (shows_worst[role] && worst.waits.total > 0) {
				add_waits(&table, summary, row, role, &worst);
				has_worst_threads = true;
			}
		}
	}
	if (has_worst_threads)
		strings_add(&table.after, "%s", WORST_THREAD_NOTE);
	if (summary_is_open_loop(summary))
		strings_add(&table.after,
		    "With --rate, a wait counts from when its operation was due. These figures "
		    "cover all rounds together.");
	if (isfinite(cost_ns))
		strings_add(&table.after,
		    "Each time includes about %.0f ns for reading the clock. The clock's "
		    "resolution is %s.",
		    cost_ns, isfinite(step_ns) ? format_duration(step_ns).chars : "unknown");
	return table;
}
