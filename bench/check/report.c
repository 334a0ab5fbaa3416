/* What `lockbench check` prints: its table, and the sentences below it. */
#include "check/check.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

enum { LOCK, CHECK, THREADS, STATUS, ACQUISITIONS, DETAIL, GAP, COLUMN_COUNT };

static const struct column COLUMNS[] = {
    [LOCK] = {"lock", "lock", NULL},
    [CHECK] = {"check", NULL, NULL},
    [THREADS] = {"threads", NULL, format_count},
    [STATUS] = {"status", "status", NULL},
    [ACQUISITIONS] = {"acquisitions", "acquisitions", format_si},
    [DETAIL] = {"detail", "", NULL},
    [GAP] = {"gap", NULL, NULL},
};
static const char *const STATUS_NAMES[] = {
    [CHECK_PASSED] = "ok", [CHECK_FAILED] = "failed", [CHECK_SKIPPED] = "skipped"};

static const char *const GAP_NAMES[GAP_COUNT] = {
    [GAP_ONE_CPU] = "one CPU",
    [GAP_NO_ORDER_CHECK] = "no order check",
    [GAP_UNFINISHED] = "an order check is incomplete",
    [GAP_NEVER_RAN] = "some accesses never ran",
    [GAP_NOT_CALLED] = "some member functions weren't checked",
    [GAP_OTHER_ARCHITECTURE] = "code for another CPU architecture wasn't checked",
};

/* Has a bit for each kind of gap that makes the lock's status `partial`. */
static unsigned
gaps_of(const struct checked_lock *lock)
{
	unsigned gaps = 0;

	each_item (const struct check_result, result, lock->results, lock->count)
		if (result->gap != GAP_NONE && !lock->has_failed)
			gaps |= 1U << result->gap;
	return gaps;
}

static struct value *
add_row(struct table *table, const char *lock, const struct check_result *result)
{
	struct value *const values = table_add_row(table);

	values[LOCK].text = lock;
	values[CHECK].text = result->name;
	values[THREADS].number = result->threads;
	values[STATUS].text = STATUS_NAMES[result->status];
	values[ACQUISITIONS].number = (double)result->acquisitions;
	values[DETAIL].text = result->detail;
	values[GAP].text = GAP_NAMES[result->gap];
	return values;
}

/* One row for all of a lock's checks. */
static void
add_summary_row(struct table *table, const struct checked_lock *lock)
{
	struct check_result total = {.status = lock->has_failed ? CHECK_FAILED : CHECK_PASSED};
	const unsigned gaps = gaps_of(lock);
	struct text detail = {0};

	for (unsigned gap = 0; gap < GAP_COUNT; gap++)
		if (gaps >> gap & 1)
			text_add_item(&detail, "; ", "%s", GAP_NAMES[gap]);
	each_item (const struct check_result, result, lock->results, lock->count) {
		if (result->status == CHECK_SKIPPED && total.status == CHECK_PASSED &&
		    result->method == ON_REAL_THREADS && result->gap == GAP_NONE)
			text_add_item(&detail, "; ", "no %s", result->name);
		if (result->status == CHECK_FAILED && result->method != ON_REAL_THREADS)
			text_add_item(&detail, "; ", "%s: see below", result->name);
		else if (result->status == CHECK_FAILED)
			text_add_item(&detail, "; ", "%s (%s, %s)", result->detail, result->name,
			    format_threads(result->threads).chars);
		else if (result->status == CHECK_PASSED && result->gap == GAP_NONE &&
		    result->detail != NULL)
			text_add_item(&detail, "; ", "%s", result->detail);
		total.acquisitions += result->acquisitions;
	}
	total.detail = keep(detail.chars);
	struct value *const values = add_row(table, lock->name, &total);

	if (gaps != 0)
		values[STATUS].text = "partial";
}

/* A cause, split into what many locks may share, and the names that it gives for one of them. */
struct split_cause {
	const char *general, *particular;
};

static struct split_cause
split_cause(const char *cause)
{
	static const char CALLS[] = "it calls ";
	const char *const open = strstr(cause, " ("), *const close = strrchr(cause, ')');
	const char *const which = strstr(cause, ", which");

	if (string_starts_with(cause, CALLS) && which != NULL) {
		const char *const callee = cause + strlen(CALLS);

		return (struct split_cause){string_kept("%scompiled code%s", CALLS, which),
		    string_kept(" (%.*s)", (int)(which - callee), callee)};
	}
	if (open == NULL || close == NULL || close < open)
		return (struct split_cause){cause, ""};
	return (struct split_cause){string_kept("%.*s%s", (int)(open - cause), cause, close + 1),
	    string_kept("%.*s", (int)(close + 1 - open), open)};
}

/* Adds one line for a general cause of gaps, however many locks and checks it affects. */
static void
describe_gap(
    struct strings *lines, const struct checked_lock *locks, size_t count, const char *general)
{
	struct strings names = {0}, names_in_full = {0}, checks = {0}, causes = {0};
	bool was_run = false;

	each_item (const struct checked_lock, lock, locks, count) {
		each_item (const struct check_result, result, lock->results, lock->count) {
			const struct split_cause cause = split_cause(string_or(result->detail, ""));

			if (result->gap == GAP_NONE || !string_equal(cause.general, general))
				continue;
			strings_add_once(&names, lock->name);
			strings_add_once(
			    &names_in_full, string_kept("%s%s", lock->name, cause.particular));
			strings_add_once(&causes, result->detail);
			strings_add_once(&checks,
			    result->gap == GAP_NO_ORDER_CHECK ?
				"memory order, or anything else on the model" :
				result->name);
			was_run |= result->status == CHECK_PASSED;
		}
	}
	const bool is_alike = causes.count == 1;

	strings_add(lines, "%s in %s: %s. Cause: %s.",
	    was_run ? "Only partly checked" : "Not checked",
	    is_alike && count > 1 && names.count == count ?
		"any lock" :
		strings_in_prose(is_alike ? &names : &names_in_full),
	    strings_in_prose(&checks), is_alike ? causes.items[0] : general);
	strings_free(&names);
	strings_free(&names_in_full);
	strings_free(&checks);
	strings_free(&causes);
}

static const char *
verdict(size_t count, size_t passed, size_t partial)
{
	if (count == 1 && passed == 0)
		return "The lock failed";
	if (count == 1)
		return partial > 0 ?
		    "The lock passed every check that ran, but it was only partly checked" :
		    "The lock passed";
	return string_kept("%zu of %zu locks passed%s", passed, count,
	    partial > 0 ? string_kept(", but %zu of those could only be partly checked", partial) :
			  "");
}

/* Adds the order checker's findings, and says what was and wasn't checked. */
static void
describe_checks(struct strings *lines, const struct checked_lock *locks, size_t count,
    uint32_t cpu_count, bool is_emulated)
{
	struct strings causes = {0}, modelled = {0}, fixed = {0};
	struct text checked = {0};
	size_t passed = 0, partial = 0, modelled_count = 0;
	uint32_t most_threads = 0;
	bool was_cut_short = false;

	each_item (const struct checked_lock, lock, locks, count) {
		bool was_modelled = false;

		each_item (const struct check_result, result, lock->results, lock->count) {
			if (result->gap != GAP_NONE)
				strings_add_once(&causes, split_cause(result->detail).general);
			was_cut_short |=
			    string_equal(string_or(result->detail, ""), EARLIER_CHECK_FAILED);
			if (result->method == ON_REAL_THREADS || result->status == CHECK_SKIPPED)
				continue;
			was_modelled = true;
			if (result->method == IN_FIXED_SCHEDULES)
				most_threads = MAX(most_threads, result->threads);
			strings_add_once(result->method == IN_FIXED_SCHEDULES ? &fixed : &modelled,
			    result->name);
			if (result->status == CHECK_FAILED)
				strings_add(lines, "%s %s.", lock->name, result->detail);
		}
		modelled_count += was_modelled;
		passed += !lock->has_failed;
		partial += gaps_of(lock) != 0;
	}
	strings_add(lines, "%s. %s", verdict(count, passed, partial),
	    was_cut_short ? "Some checks did not run after the failure, so check again when you "
			    "have fixed it." :
			    "These checks can find faults, but can't prove a lock correct.");
	text_add(&checked, "Stress tests ran with real threads on %" PRIu32 " CPU%s%s", cpu_count,
	    plural(cpu_count), is_emulated ? " (emulated)" : "");
	if (modelled_count > 0)
		text_add(&checked, ". A model of C11's weak memory ordering ran these checks%s: %s",
		    modelled_count < count ? string_kept(" on %zu of the locks", modelled_count) :
					     "",
		    strings_in_prose(&modelled));
	/* The check with many threads runs only after the one with a paused thread. */
	if (fixed.count > 0)
		text_add(&checked, ". Also tested: one thread paused for a long time");
	if (fixed.count > 1)
		text_add(&checked, ", and up to %s", format_threads(most_threads).chars);
	strings_add(lines, "%s.", text_keep(&checked));
	for (size_t i = 0; i < causes.count; i++)
		describe_gap(lines, locks, count, causes.items[i]);
	strings_free(&causes);
	strings_free(&modelled);
	strings_free(&fixed);
}

struct table
check_table(const struct checked_lock *locks, size_t count, enum format format, uint32_t cpu_count,
    bool is_emulated)
{
	struct table table = table_new(COLUMNS, COLUMN_COUNT);

	each_item (const struct checked_lock, lock, locks, count) {
		if (format_is_for_people(format))
			add_summary_row(&table, lock);
		else
			each_item (const struct check_result, result, lock->results, lock->count)
				add_row(&table, lock->name, result);
	}
	describe_checks(&table.after, locks, count, cpu_count, is_emulated);
	return table;
}
