/* The table of a program's profile, by mutex or by call site, and its place in the run's report. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/files.h"
#include "exec/findings.h"
#include "exec/symbols.h"

static const char *
site_in_words(const struct site_record *site)
{
	const char *const place = site->file != NULL ?
	    string_kept("%s:%.0f", path_last_part(site->file), fmax(site->line, 0)) :
	    address_in_words(site->module, site->offset);

	return site->function != NULL ? string_kept("%s (%s)", site->function, place) : place;
}

static const char *
without_parameters(const char *function)
{
	const char *at = strrchr(function, ')');

	for (int depth = 0; at != NULL && at > function; at--) {
		depth += (*at == ')') - (*at == '(');
		if (depth == 0)
			return string_kept("%.*s", (int)(at - function), function);
	}
	return function;
}

/* A C++ function's parameters can fill several lines. */
const char *
site_in_brief(const struct site_record *site)
{
	enum { LONGEST_FUNCTION = 40 };
	struct site_record brief = *site;

	if (site->function != NULL && strlen(site->function) > LONGEST_FUNCTION)
		brief.function = without_parameters(site->function);
	return site_in_words(&brief);
}

const char *
lock_in_words(const char *name, const char *access)
{
	return access != NULL ? string_kept("%s (%s)", string_or(name, "?"), access) :
				string_or(name, "?");
}

const char *
profile_label(const struct run_record *run, const struct program_run *profiled)
{
	return run_compares_commands(run) ? profiled->lock :
					    string_kept("under %s", profiled->lock);
}

enum {
	LOCK,
	MUTEX,
	PID,
	ACQUISITIONS,
	WAITED,
	WAITED_SHARE,
	WAIT,
	WAIT_SHARE,
	LONGEST,
	CAUSED,
	HOLD,
	HOLD_ERROR,
	LONGEST_HOLD,
	PLACE,
	FUNCTION,
	SOURCE_FILE,
	LINE,
	SITES,
	RUN_NS,
	ALL_WAIT,
	SOURCE,
	MAX_WAIT,
	CAUSED_WAIT,
	UNEXPLAINED,
	ACCESS,
	MUTEX_COUNT,
	WRAPPER,
	HOLD_NOTE,
	MAX_HOLD,
	PASSED_WAIT,
	INHERITED_WAIT,
	CHAIN,
	FULL_RUN_NS,
	CONDITION_USE,
	COLUMN_COUNT
};
enum { ROWS_FOR_PEOPLE = 10, SITES_FOR_PEOPLE = 3 };

const char *const GROUPING_NAMES[] = {"mutex", "site"};

static const double WORTHLESS_HOLD_ERROR = 0.6;

static const struct column COLUMNS[COLUMN_COUNT] = {
    [LOCK] = {"lock", NULL, NULL},
    [MUTEX] = {"mutex", NULL, NULL},
    [PID] = {"pid", NULL, format_count},
    [ACQUISITIONS] = {"acquisitions", "taken", format_large_count},
    [WAITED] = {"waited", NULL, format_count},
    [WAITED_SHARE] = {"waited_share", "waited", format_share},
    [WAIT] = {"wait_ns", "wait", format_duration},
    [WAIT_SHARE] = {"wait_share", "of run", format_share},
    [LONGEST] = {NULL, "longest", format_duration},
    [CAUSED] = {NULL, "caused", format_duration},
    [HOLD] = {"hold_ns_sampled", "hold*", format_duration},
    [HOLD_ERROR] = {"hold_error_ns", NULL, format_duration},
    [LONGEST_HOLD] = {NULL, "max hold", format_duration},
    [PLACE] = {NULL, "mutex, and its call sites", NULL},
    [FUNCTION] = {"function", NULL, NULL},
    [SOURCE_FILE] = {"file", NULL, NULL},
    [LINE] = {"line", NULL, format_count},
    [SITES] = {"sites", NULL, NULL},
    [RUN_NS] = {"run_ns", NULL, format_count},
    [ALL_WAIT] = {"all_wait_ns", NULL, format_count},
    [SOURCE] = {"source", NULL, NULL},
    [MAX_WAIT] = {"max_wait_ns", NULL, format_count},
    [CAUSED_WAIT] = {"caused_wait_ns", NULL, format_count},
    [UNEXPLAINED] = {"unexplained_ns", NULL, format_count},
    [ACCESS] = {"access", NULL, NULL},
    [MUTEX_COUNT] = {"mutex_count", NULL, format_count},
    [WRAPPER] = {"wrapper", NULL, NULL},
    [HOLD_NOTE] = {"hold_note", NULL, NULL},
    [MAX_HOLD] = {"max_hold_ns", NULL, format_count},
    [PASSED_WAIT] = {"passed_wait_ns", NULL, format_count},
    [INHERITED_WAIT] = {"inherited_wait_ns", NULL, format_count},
    [CHAIN] = {"chain", NULL, NULL},
    [FULL_RUN_NS] = {"full_run_ns", NULL, format_count},
    [CONDITION_USE] = {"cond_use", NULL, NULL},
};

struct profile_table {
	struct table table;
	const struct summary *summary;
	const struct program_run *run; /* whose rows are being added */
	bool for_people, has_doubtful_hold, has_untimed_hold;
};

/* Whether the holds are too short to have caused so much waiting, even with all threads waiting. */
static bool
blame_contradicts_holds(
    const struct program_run *run, const struct waiting *figures, double untimeable_ns)
{
	const double threads = MAX(run->program_threads, 2);
	const double direct_ns = figures->caused_wait_ns - fmax(figures->inherited_wait_ns, 0);

	return figures->hold_ns < untimeable_ns ?
	    direct_ns > threads * 2 * untimeable_ns :
	    direct_ns > (threads - 1) * (1 + DOUBTFUL_HOLD_ERROR) * figures->hold_ns;
}

static void
describe_holds(struct profile_table *profile, struct value *values, const struct waiting *figures)
{
	const double untimeable_ns =
	    figures->acquisitions * profile->run->mutexes->shortest_hold_ns;
	const bool is_contradicted = blame_contradicts_holds(profile->run, figures, untimeable_ns);
	const double error = figures->hold_ns > 0 ? figures->hold_error_ns / figures->hold_ns : 0;

	if (!is_contradicted && figures->hold_ns < untimeable_ns) {
		values[HOLD] =
		    (struct value){string_kept("<%s", format_duration(untimeable_ns).chars), 0};
		values[HOLD_NOTE].text = "below what can be timed";
		profile->has_untimed_hold = true;
	} else if (is_contradicted || error > DOUBTFUL_HOLD_ERROR) {
		/* A very large error means that one sample dominates, as after a preemption. */
		values[HOLD].text = is_contradicted || error > WORTHLESS_HOLD_ERROR ?
		    "?" :
		    string_kept("%s?", format_duration(values[HOLD].number).chars);
		values[HOLD_NOTE].text = "doubtful";
		profile->has_doubtful_hold = true;
	}
}

static struct value *
add_row(struct profile_table *profile, const struct waiting *figures, const char *name,
    const char *access, uint64_t lock_count)
{
	const struct program_run *const run = profile->run;
	const bool may_overlap = lock_count != 1 || string_equal(string_or(access, ""), "read");
	struct value *const values = table_add_row(&profile->table);

	values[LOCK].text = run->lock;
	values[RUN_NS].number = run->real_ns;
	values[FULL_RUN_NS].number = run->mutexes->full_run_ns;
	values[ALL_WAIT].number = run->mutexes->figures.wait_ns;
	values[UNEXPLAINED].number = unexplained_ns(profile->summary->results, run);
	values[SOURCE].text = SOURCE_NAMES[profile->summary->run->source];

	values[MUTEX].text = name;
	values[ACCESS].text = access;
	values[MUTEX_COUNT].number = (double)lock_count;
	values[ACQUISITIONS].number = figures->acquisitions;
	values[WAITED].number = figures->waited;
	/* The two counts may be from different runs, and then a larger `waited` gives no share. */
	if (figures->waited <= figures->acquisitions)
		values[WAITED_SHARE].number = figures->waited / figures->acquisitions;
	values[WAIT].number = figures->wait_ns;
	values[WAIT_SHARE].number = figures->wait_ns / run->real_ns;
	values[LONGEST].number = figures->max_wait_ns;
	values[MAX_WAIT].number = figures->max_wait_ns;
	values[CAUSED].number = figures->caused_wait_ns;
	values[CAUSED_WAIT].number = figures->caused_wait_ns;
	values[PASSED_WAIT].number = figures->passed_wait_ns;
	values[INHERITED_WAIT].number = figures->inherited_wait_ns;
	/* The estimate can exceed the run's length, if a sampled hold happened to be a long one. */
	values[HOLD].number =
	    !may_overlap && figures->hold_ns > run->real_ns ? run->real_ns : figures->hold_ns;
	values[HOLD_ERROR].number = figures->hold_error_ns;
	values[MAX_HOLD].number = figures->max_hold_ns;
	values[LONGEST_HOLD].number = figures->max_hold_ns > 0 ? figures->max_hold_ns : NAN;
	describe_holds(profile, values, figures);
	return values;
}

static const char *
sites_in_words(const struct site_record *sites, size_t count)
{
	struct text list = {0};

	each_item (const struct site_record, site, sites, count)
		text_add_item(&list, "; ", "%s", site_in_words(site));
	return text_keep(&list);
}

static void
describe_site(struct value *values, const struct site_record *site)
{
	if (site->chain_length > 0)
		values[CHAIN].text = sites_in_words(site->chain, site->chain_length);
	values[FUNCTION].text = site->function;
	values[SOURCE_FILE].text = site->file;
	values[LINE].number = site->line;
	values[WRAPPER].text = site->wrapper;
}

static struct value *
add_site(struct profile_table *profile, const struct site_record *site, const char *place)
{
	struct value *const values =
	    add_row(profile, &site->figures, site->name, site->access, site->mutex_count);

	describe_site(values, site);
	values[PLACE].text = place;
	values[SITES].text = site_in_words(site);
	return values;
}

/* The site, the lock that it takes, and any wrapper function in between. */
static const char *
site_and_lock_in_words(const struct site_record *site)
{
	const char *const name = site->mutex_count > 1 ?
	    string_kept(
		"%" PRIu64 " %s", site->mutex_count, site->access == NULL ? "mutexes" : "locks") :
	    site->name;

	return string_kept("%s: %s%s%s", site_in_brief(site), lock_in_words(name, site->access),
	    site->wrapper != NULL ? ", via " : "",
	    without_parameters(string_or(site->wrapper, "")));
}

/* People also get a row for each of its main sites, if it has several. */
static void
add_mutex(struct profile_table *profile, const struct mutex_record *mutex)
{
	struct value *const values =
	    add_row(profile, &mutex->figures, mutex->name, mutex->access, 1);
	struct text name = {0};

	if (mutex->listed_sites > 0)
		describe_site(values, mutex->sites);
	text_add(&name, "%s", lock_in_words(mutex->name, mutex->access));
	if (profile->run->mutexes->processes > 1)
		text_add(&name, " in process %.0f", mutex->pid);
	if (mutex->site_count > SITES_FOR_PEOPLE)
		text_add(&name, " (%" PRIu64 " sites)", mutex->site_count);
	if (mutex->listed_sites == 1)
		text_add(&name, " at %s", site_in_brief(mutex->sites));
	values[PLACE].text = text_keep(&name);
	values[SITES].text = sites_in_words(mutex->sites, mutex->listed_sites);
	values[PID].number = mutex->pid;
	if (profile->for_people && mutex->listed_sites > 1)
		each_item (const struct site_record, site, mutex->sites,
		    MIN(mutex->listed_sites, SITES_FOR_PEOPLE))
			add_site(profile, site, string_kept("  at %s", site_in_brief(site)));
}

static bool
is_negligible(const struct waiting *site, const struct waiting *all)
{
	return site->wait_ns + site->caused_wait_ns + fmax(site->passed_wait_ns, 0) <
	    NEGLIGIBLE_SITE_SHARE * all->wait_ns;
}

static void
add_locks(struct profile_table *profile, enum grouping by)
{
	const struct run_record *const run = profile->summary->run;
	const struct mutexes_record *const mutexes = profile->run->mutexes;
	const uint64_t total = by == BY_SITE ? mutexes->site_count : mutexes->count;
	size_t shown = by == BY_SITE ? mutexes->listed_sites : mutexes->listed;

	if (profile->for_people)
		shown = MIN(shown, ROWS_FOR_PEOPLE);
	while (profile->for_people && by == BY_SITE && shown > SITES_FOR_PEOPLE &&
	    is_negligible(&mutexes->sites[shown - 1].figures, &mutexes->figures))
		shown--;
	const char *const selection = string_kept(": the %zu most contended of %" PRIu64 " %s",
	    shown, total, by == BY_SITE ? "call sites" : "locks");

	if (shown > 0)
		table_add_heading(&profile->table,
		    string_kept("Mutexes %s%s%s", profile_label(run, profile->run),
			total > shown ? selection : "", source_mark(run->source)));
	for (size_t i = 0; i < shown; i++)
		if (by == BY_SITE)
			add_site(profile, &mutexes->sites[i],
			    site_and_lock_in_words(&mutexes->sites[i]));
		else
			add_mutex(profile, &mutexes->hottest[i]);
}

/*
 * These follow the locks, under a heading of their own, since they are in no sum of lock waits.
 * People see a command's idle threads only under the first lock, unless it may have hung.
 */
static void
add_conditions(struct profile_table *profile)
{
	enum { CONDITIONS_FOR_PEOPLE = 5 };
	static const char *const uses[CONDITION_USES] = {"", "a gate", "idle or held up", "idle"};
	const struct summary *const summary = profile->summary;
	const struct program_run *const run = profile->run;
	const struct conditions_record *const all = run->conditions;
	const bool shows_idle = run == first_profile(summary->results) ||
	    run_compares_commands(summary->run) || !run->mutexes->complete;
	size_t shown = 0;

	each_item (const struct site_record, site, all->sites, all->listed_sites) {
		if (profile->for_people &&
		    (shown == CONDITIONS_FOR_PEOPLE ||
			(site->use == CONDITION_IDLE && !shows_idle) ||
			site->figures.wait_ns < NEGLIGIBLE_WAIT_SHARE * run->real_ns))
			continue;
		if (shown++ == 0)
			table_add_heading(&profile->table,
			    string_kept(
				"Condition variables %s", profile_label(summary->run, run)));
		const char *const name = site->mutex_count > 1 ?
		    string_kept("%" PRIu64 " of them", site->mutex_count) :
		    string_or(site->name, "?");
		struct value *const values = add_site(profile, site,
		    string_kept("%s: %s (%s)", site_in_brief(site), name, uses[site->use]));

		if (profile->for_people)
			values[WAITED_SHARE].text =
			    string_kept("%s", format_large_count(site->figures.waited).chars);
		values[CONDITION_USE].text = CONDITION_USE_NAMES[site->use];
	}
}

struct table
mutex_table(const struct summary *summary, enum grouping by, enum format format)
{
	struct profile_table profile = {.table = table_new(COLUMNS, COLUMN_COUNT),
	    .summary = summary,
	    .for_people = format_is_for_people(format)};

	if (by == GROUPING_COUNT)
		by = profile.for_people && summary->run->version > FIRST_VERSION ? BY_SITE :
										   BY_MUTEX;
	if (by == BY_SITE)
		profile.table.columns[PLACE].heading = "site: lock";
	each_program_run (run, summary->results) {
		profile.run = run;
		if (run->mutexes != NULL)
			add_locks(&profile, by);
		if (run->mutexes != NULL && run->conditions != NULL)
			add_conditions(&profile);
	}
	add_waiting_sentences(&profile.table.findings, summary);
	if (profile.table.line_count > 0)
		strings_add(&profile.table.after,
		    "\"of run\" adds up the waits of all threads, so it can be over 100%%. "
		    "\"caused\" is how long other threads waited while that code held the lock. "
		    "Holds are sampled, so \"hold*\" is an estimate of the total time held.%s%s",
		    profile.has_doubtful_hold ? " \"?\" marks a doubtful estimate." : "",
		    profile.has_untimed_hold ? " \"<\" marks holds that are too short to time." :
					       "");
	return profile.table;
}

/* A real program's profile replaces a workload's, and a sweep that mimics one gets a forecast. */
void
exec_add_to_report(struct run_report *report, enum grouping by, enum format format)
{
	const struct summary *const summary = report->summary;
	struct report_part *const main_part = &report->parts[PART_MAIN];
	struct report_part *const profile = &report->parts[PART_PROFILE];

	if (summary->run->kind == RUN_SWEEP) {
		add_forecast(&main_part->table.after, summary);
		add_forecast(&main_part->notes, summary);
	} else if (summary->run->kind == RUN_PROGRAM) {
		report_part_free(profile);
		*profile = (struct report_part){
		    .title = "Mutexes", .table = mutex_table(summary, by, format)};
		add_waiting_sentences(&profile->notes, summary);
		report->parts[PART_PROFILE_CHANGES] = (struct report_part){
		    .title = "Before and after", .table = profile_diff_table(summary)};
	}
}
