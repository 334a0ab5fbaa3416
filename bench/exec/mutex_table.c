/* The table of a program's profile, by mutex or by call site, and its place in the run's report. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/files.h"
#include "exec/findings.h"

static const char PROFILE_NOTE[] =
    "Caused is how long other threads waited while this row held the lock. 100% of the run means "
    "one thread waiting for the whole run. * Holds are sampled: ? marks a doubtful sum, and < "
    "marks holds too short to time.";

static const char *
site_in_words(const struct site_record *site)
{
	const char *const place = site->file != NULL ?
	    string_kept("%s:%.0f", path_last_part(site->file), fmax(site->line, 0)) :
	    string_kept("%s%s0x%" PRIx64, site->module != NULL ? path_last_part(site->module) : "",
		site->module != NULL ? "+" : "", site->offset);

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

static const char *
locks_in_words(const char *access)
{
	if (access == NULL)
		return "mutexes";
	return string_equal(access, "spin") ? "spinlocks" : "rwlocks";
}

/* The site, the lock that it takes, and any wrapper function in between. */
static const char *
site_and_lock_in_words(const struct site_record *site)
{
	const char *const name = site->mutex_count > 1 ?
	    string_kept("%" PRIu64 " %s", site->mutex_count, locks_in_words(site->access)) :
	    site->name;

	return string_kept("%s: %s%s%s", site_in_brief(site), lock_in_words(name, site->access),
	    site->wrapper != NULL ? ", via " : "",
	    without_parameters(string_or(site->wrapper, "")));
}

const char *
profile_label(const struct run_record *run, const struct program_run *profiled)
{
	return run_compares_commands(run) ? profiled->lock :
					    string_kept("under %s", profiled->lock);
}

/* The first site is often a victim, since the order counts a site's own waiting too. */
static const struct site_record *
main_cause(const struct mutexes_record *mutexes)
{
	const struct site_record *most = mutexes->sites;

	for (size_t i = 1; i < mutexes->listed_sites; i++)
		if (mutexes->sites[i].figures.caused_wait_ns > most->figures.caused_wait_ns)
			most = &mutexes->sites[i];
	return most;
}

void
add_main_cause(struct strings *findings, const struct mutexes_record *mutexes)
{
	static const double NOTABLE_CAUSE_SHARE = 0.05, NOTABLE_HANDOVER_SHARE = 0.1;
	const struct waiting *const all = &mutexes->figures;

	if (mutexes->listed_sites == 0 || !(all->caused_wait_ns > 0))
		return;
	const struct site_record *const site = main_cause(mutexes);
	const double share = site->figures.caused_wait_ns / all->wait_ns;
	/* The cause of a wait that has no row is unknown. */
	const double unknown_ns =
	    fmax(mutexes->unlisted_wait_ns, 0) + fmax(mutexes->unblamed_wait_ns, 0);
	const double handover_share = 1 - (all->caused_wait_ns + unknown_ns) / all->wait_ns;

	if (share >= NOTABLE_CAUSE_SHARE)
		strings_add(findings,
		    "Holds at %s caused %s of the waiting, the most of any call site.",
		    site_in_brief(site), format_share(share).chars);
	else
		strings_add(findings, "No call site caused as much as %.0f%% of the waiting.",
		    100 * NOTABLE_CAUSE_SHARE);
	if (handover_share > NOTABLE_HANDOVER_SHARE)
		strings_add(findings,
		    "%s of the waiting was hand-over time, when nobody held the lock.",
		    format_share(handover_share).chars);
}

void
add_changed_files(struct strings *findings, const struct mutexes_record *mutexes)
{
	if (mutexes->changed_files.count > 0)
		strings_add(findings,
		    "Code in %s is shown by offset and not by name, because the file that ran was "
		    "replaced or deleted, or can't be read.",
		    strings_in_prose(&mutexes->changed_files));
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

static const double WORTHLESS_HOLD_ERROR = 0.6, NEGLIGIBLE_SHARE = 0.002;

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

static bool
is_shared(const char *access)
{
	return string_equal(string_or(access, ""), "read");
}

/* Whether the holds are too short to have caused so much waiting, even if all other threads waited.
 */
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

static struct value *
add_figures(struct table *table, const struct program_run *run, const struct waiting *figures,
    bool is_exclusive)
{
	const double untimeable_ns = figures->acquisitions * run->mutexes->shortest_hold_ns;
	struct value *const values = table_add_row(table);

	values[ACQUISITIONS].number = figures->acquisitions;
	values[WAITED].number = figures->waited;
	/* The two counts may be from different runs, and then a larger `waited` gives no share. */
	values[WAITED_SHARE].number = figures->waited <= figures->acquisitions ?
	    figures->waited / figures->acquisitions :
	    NAN;
	values[WAIT].number = figures->wait_ns;
	values[WAIT_SHARE].number = figures->wait_ns / run->real_ns;
	values[LONGEST].number = figures->max_wait_ns;
	values[MAX_WAIT].number = figures->max_wait_ns;
	values[CAUSED].number = figures->caused_wait_ns;
	values[CAUSED_WAIT].number = figures->caused_wait_ns;
	/* The estimate can exceed the run's length, if a sampled hold happened to be a long one. */
	values[HOLD].number =
	    is_exclusive && figures->hold_ns > run->real_ns ? run->real_ns : figures->hold_ns;
	values[HOLD_ERROR].number = figures->hold_error_ns;
	values[MAX_HOLD].number = figures->max_hold_ns;
	values[LONGEST_HOLD].number = figures->max_hold_ns > 0 ? figures->max_hold_ns : NAN;
	values[PASSED_WAIT].number = figures->passed_wait_ns;
	values[INHERITED_WAIT].number = figures->inherited_wait_ns;
	if (blame_contradicts_holds(run, figures, untimeable_ns)) {
		values[HOLD].text = "?";
		values[HOLD_NOTE].text = "doubtful";
	} else if (figures->hold_ns < untimeable_ns) {
		values[HOLD] =
		    (struct value){string_kept("<%s", format_duration(untimeable_ns).chars), 0};
		values[HOLD_NOTE].text = "below what can be timed";
	} else if (figures->hold_error_ns > DOUBTFUL_HOLD_ERROR * figures->hold_ns &&
	    figures->hold_ns > 0) {
		values[HOLD].text = string_kept("%s?", format_duration(values[HOLD].number).chars);
		/*
		 * So large an error means that one sample dominates, as when a holder was
		 * preempted.
		 */
		if (figures->hold_error_ns > WORTHLESS_HOLD_ERROR * figures->hold_ns)
			values[HOLD].text = "?";
		values[HOLD_NOTE].text = "doubtful";
	}
	return values;
}

static void
describe_run(struct value *values, const struct summary *summary, const struct program_run *run)
{
	values[LOCK].text = run->lock;
	values[RUN_NS].number = run->real_ns;
	values[FULL_RUN_NS].number = run->mutexes->full_run_ns;
	values[ALL_WAIT].number = run->mutexes->figures.wait_ns;
	values[UNEXPLAINED].number = unexplained_ns(summary->results, run);
	values[SOURCE].text = SOURCE_NAMES[summary->run->source];
}

static void
describe_site(struct value *values, const struct site_record *site)
{
	struct text chain = {0};

	each_item (const struct site_record, link, site->chain, site->chain_length)
		text_add_item(&chain, "; ", "%s", site_in_words(link));
	values[CHAIN].text = site->chain_length > 0 ? text_keep(&chain) : NULL;
	values[FUNCTION].text = site->function;
	values[SOURCE_FILE].text = site->file;
	values[LINE].number = site->line;
	values[WRAPPER].text = site->wrapper;
}

static struct value *
add_site(struct table *table, const struct program_run *run, const struct site_record *site)
{
	struct value *const values = add_figures(
	    table, run, &site->figures, site->mutex_count == 1 && !is_shared(site->access));

	describe_site(values, site);
	values[PLACE].text = site_and_lock_in_words(site);
	values[SITES].text = site_in_words(site);
	values[MUTEX].text = site->name;
	values[ACCESS].text = site->access;
	values[MUTEX_COUNT].number = (double)site->mutex_count;
	return values;
}

static struct value *
add_mutex(struct table *table, const struct program_run *run, const struct mutex_record *mutex)
{
	struct value *const values =
	    add_figures(table, run, &mutex->figures, !is_shared(mutex->access));
	struct text list = {0}, name = {0};

	for (size_t i = 0; i < mutex->listed_sites; i++)
		text_add_item(&list, "; ", "%s", site_in_words(&mutex->sites[i]));
	if (mutex->listed_sites > 0)
		describe_site(values, mutex->sites);
	text_add(&name, "%s", lock_in_words(mutex->name, mutex->access));
	if (run->mutexes->processes > 1)
		text_add(&name, " in process %.0f", mutex->pid);
	if (mutex->site_count > SITES_FOR_PEOPLE)
		text_add(&name, " (%" PRIu64 " sites)", mutex->site_count);
	if (mutex->listed_sites == 1)
		text_add(&name, " at %s", site_in_brief(mutex->sites));
	values[PLACE].text = text_keep(&name);
	values[SITES].text = text_keep(&list);
	values[MUTEX].text = mutex->name;
	values[ACCESS].text = mutex->access;
	values[MUTEX_COUNT].number = 1;
	values[PID].number = mutex->pid;
	return values;
}

static void
add_sites_below(
    struct table *table, const struct program_run *run, const struct mutex_record *mutex)
{
	for (size_t i = 0;
	     mutex->listed_sites > 1 && i < MIN(mutex->listed_sites, SITES_FOR_PEOPLE); i++)
		add_site(table, run, &mutex->sites[i])[PLACE].text =
		    string_kept("  at %s", site_in_brief(&mutex->sites[i]));
}

static size_t
sites_worth_showing(const struct mutexes_record *mutexes)
{
	size_t count = MIN(mutexes->listed_sites, ROWS_FOR_PEOPLE);

	while (count > SITES_FOR_PEOPLE &&
	    mutexes->sites[count - 1].figures.wait_ns +
		    mutexes->sites[count - 1].figures.caused_wait_ns +
		    fmax(mutexes->sites[count - 1].figures.passed_wait_ns, 0) <
		NEGLIGIBLE_SHARE * mutexes->figures.wait_ns)
		count--;
	return count;
}

static void
add_profile(struct table *table, const struct summary *summary, const struct program_run *run,
    enum grouping by, bool for_people)
{
	const struct mutexes_record *const mutexes = run->mutexes;
	const uint64_t total = by == BY_SITE ? mutexes->site_count : mutexes->count;
	const size_t listed = by == BY_SITE ? mutexes->listed_sites : mutexes->listed;
	const size_t shown = !for_people ? listed :
	    by == BY_SITE                ? sites_worth_showing(mutexes) :
					   MIN(listed, ROWS_FOR_PEOPLE);

	if (listed > 0)
		table_add_heading(table,
		    string_kept("Mutexes %s, by %s%s%s", profile_label(summary->run, run),
			by == BY_SITE ? "call site" : "wait",
			total > shown ? string_kept(": the first %zu of %" PRIu64, shown, total) :
					"",
			source_mark(summary->run->source)));
	for (size_t i = 0; i < shown; i++) {
		describe_run(by == BY_SITE ? add_site(table, run, &mutexes->sites[i]) :
					     add_mutex(table, run, &mutexes->hottest[i]),
		    summary, run);
		if (by == BY_MUTEX && for_people)
			add_sites_below(table, run, &mutexes->hottest[i]);
	}
}

/* These follow the locks, under a heading of their own, since they are in no sum of lock waits. */
static void
add_conditions(struct table *table, const struct summary *summary, const struct program_run *run,
    bool for_people)
{
	enum { CONDITIONS_FOR_PEOPLE = 5 };
	static const char *const uses[CONDITION_USES] = {"", "a gate", "idle or held up", "idle"};
	size_t shown = 0;

	each_item (
	    const struct site_record, site, run->conditions->sites, run->conditions->listed_sites) {
		if (for_people &&
		    (shown == CONDITIONS_FOR_PEOPLE ||
			site->figures.wait_ns < NEGLIGIBLE_WAIT_SHARE * run->real_ns))
			continue;
		if (shown++ == 0)
			table_add_heading(table,
			    string_kept("Condition variables %s, by call site",
				profile_label(summary->run, run)));
		struct value *const values = add_site(table, run, site);

		describe_run(values, summary, run);
		if (for_people)
			values[WAITED_SHARE].text =
			    string_kept("%s", format_large_count(site->figures.waited).chars);
		values[CONDITION_USE].text = CONDITION_USE_NAMES[site->use];
		values[PLACE].text = string_kept("%s: %s (%s)", site_in_brief(site),
		    site->mutex_count > 1 ? string_kept("%" PRIu64 " of them", site->mutex_count) :
					    string_or(site->name, "?"),
		    uses[site->use]);
	}
}

struct table
mutex_table(const struct summary *summary, enum grouping by, enum format format)
{
	const bool for_people = format_is_for_people(format);
	struct table table = table_new(COLUMNS, COLUMN_COUNT);

	if (by == GROUPING_COUNT)
		by = for_people && summary->run->version > FIRST_VERSION ? BY_SITE : BY_MUTEX;
	if (by == BY_SITE)
		table.columns[PLACE].heading = "site: lock";
	each_program_run (run, summary->results) {
		if (run->mutexes != NULL)
			add_profile(&table, summary, run, by, for_people);
		if (run->mutexes != NULL && run->conditions != NULL)
			add_conditions(&table, summary, run, for_people);
	}
	add_waiting_sentences(&table.findings, summary);
	if (table.line_count > 0)
		strings_add(&table.after, "%s", PROFILE_NOTE);
	return table;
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
