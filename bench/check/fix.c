/*
 * Searches for the change that fixes a fault. It strengthens every site in the lock until the fault
 * goes away, by the cheapest means that does so, and then removes all that isn't needed. It advises
 * what is left only if that also passes schedules that the search didn't use.
 */
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "check/checker.h"

enum {
	SLOTS = 4096,
	MOST_SITES = SLOTS / 2,
	/* A change must pass this many times the schedules that it took to find the fault. */
	MARGIN = 10,
	FEWEST_SCHEDULES = 200,
};

/* The ways to strengthen every site, from the cheapest to the most costly. */
static const struct strength {
	enum ordering order, fence;
	bool makes_atomic; /* whether plain accesses get the order too */
} STRENGTHS[] = {
    {ORDER_ACQ_REL, ORDER_RELAXED, false},
    {ORDER_ACQ_REL, ORDER_RELAXED, true},
    {ORDER_ACQ_REL, ORDER_ACQ_REL, false},
    {ORDER_SEQ_CST, ORDER_ACQ_REL, false},
    {ORDER_ACQ_REL, ORDER_SEQ_CST, false},
};
static const struct strength *const FULL_FENCES = &STRENGTHS[COUNT_OF(STRENGTHS) - 1];

static const char *const ORDER_NAMES[] = {[ORDER_RELAXED] = "relaxed",
    [ORDER_ACQUIRE] = "acquire",
    [ORDER_RELEASE] = "release",
    [ORDER_ACQ_REL] = "acq_rel",
    [ORDER_SEQ_CST] = "seq_cst"};
static const char *const KIND_NAMES[] = {"load", "store", "load", "store", "fence", "exchange",
    "compare-and-swap", "add", "subtract", "and", "or", "xor", "nand"};

static struct access_site sites[MOST_SITES];
static struct access_site *slots[SLOTS]; /* a hash table of those */
static size_t site_count;

static struct fix_search {
	struct test_plan plan;
	uint64_t last_step;
	bool has_begun, has_given_up;
} search;

struct access_site *
sites_all(size_t *count)
{
	*count = site_count;
	return sites;
}

const struct access_site *
sites_apply(struct checked_access *access, const struct call *call)
{
	/* Only one of a function's callers may need a fix, so the search has a site for each. */
	const struct code_position at = {access->code, search.has_begun ? call : NULL};
	size_t slot = at.code % SLOTS;

	/* The order is part of the key, since a function may take it as an argument. */
	while (slots[slot] != NULL &&
	    (slots[slot]->at.code != at.code || slots[slot]->at.call != at.call ||
		slots[slot]->written != access->order || slots[slot]->kind != access->kind))
		slot = (slot + 1) % SLOTS;
	if (slots[slot] == NULL) {
		if (site_count == MOST_SITES)
			checked_give_up("it has more code than the checker can follow");
		slots[slot] = &sites[site_count++];
		*slots[slot] =
		    (struct access_site){at, access->kind, access->order, .order = access->order};
	}
	const struct access_site *const site = slots[slot];

	/* A compare-and-swap is never stronger when it fails than when it succeeds. */
	if (site->order != site->written)
		access->failure_order &= site->order;
	access->failure_order |= site->added[ADD_ON_FAILURE];
	access->order = site->order | site->added[ADD_ORDER] | site->added[ADD_ON_FAILURE];
	return site;
}

/* Runs only a few schedules, and those that are likely to meet the faults seen so far. */
static bool
passes(void)
{
	struct test_plan short_plan = search.plan;

	search.has_given_up |= steps_taken > search.last_step;
	if (search.has_given_up)
		return false;
	short_plan.schedules = FEWEST_SCHEDULES;
	const struct test_outcome outcome = run_test_cases(&short_plan);

	search.has_given_up = outcome.result.fault == FAULT_UNMODELLED ||
	    (outcome.result.fault == FAULT_NONE && outcome.out_of_steps);
	return outcome.result.fault == FAULT_NONE;
}

/* Makes the search run enough schedules to meet this fault again. */
static void
remember_fault(const struct test_outcome *outcome)
{
	uint32_t *const count =
	    &search.plan.least_schedules[outcome->test_case - search.plan.check.cases];

	*count = (uint32_t)MIN(INT32_MAX, MAX(*count, MARGIN * (outcome->seed + UINT64_C(1))));
}

static bool
is_plain(const struct access_site *site)
{
	return site->kind <= ACCESS_PLAIN_STORE;
}

/* The part of an order that applies: a load can't release, nor a store acquire. */
static enum ordering
fitted(const struct access_site *site, enum addition addition, enum ordering order)
{
	const bool is_load = site->kind == ACCESS_LOAD || site->kind == ACCESS_PLAIN_LOAD;

	if (addition == ADD_ON_FAILURE && site->kind != ACCESS_CAS)
		return ORDER_RELAXED;
	if (addition == ADD_FENCE_BEFORE || addition == ADD_FENCE_AFTER)
		return site->kind == ACCESS_FENCE ? ORDER_RELAXED : order;
	if (order == ORDER_SEQ_CST)
		return order;
	if (addition == ADD_ON_FAILURE || is_load)
		return order & ORDER_ACQUIRE;
	return site->kind >= ACCESS_FENCE ? order : order & ORDER_RELEASE;
}

static void
strengthen(struct access_site *site, const struct strength *strength)
{
	enum ordering order =
	    is_plain(site) && !strength->makes_atomic ? ORDER_RELAXED : strength->order;

	if (site->kind == ACCESS_FENCE)
		order |= strength->fence;
	for (enum addition addition = 0; addition < ADDITION_COUNT; addition++)
		site->added[addition] =
		    fitted(site, addition, addition <= ADD_FENCE_BEFORE ? strength->fence : order);
}

/* Strengthens every site, and runs the check. Repeats if the run reached new sites. */
static bool
passes_with(const struct strength *strength)
{
	size_t known;

	do {
		for (known = 0; known < site_count; known++)
			strengthen(&sites[known], strength);
		if (passes())
			return true;
	} while (site_count > known);
	return false;
}

/* Removes one kind of addition from these sites, or weakens it, as far as the check passes. */
static void /* NOLINTNEXTLINE(misc-no-recursion): each call halves the count */
remove_unneeded(enum addition addition, struct access_site *first, size_t count)
{
	enum ordering enough[MOST_SITES];
	bool has_any = false;

	for (size_t i = 0; i < count; i++) {
		enough[i] = first[i].added[addition];
		has_any |= enough[i] != ORDER_RELAXED;
		first[i].added[addition] = ORDER_RELAXED;
	}
	if (!has_any || passes())
		return;
	for (enum ordering part = ORDER_ACQUIRE;
	     count == 1 && part <= ORDER_ACQ_REL && part < enough[0]; part++) {
		first->added[addition] = part;
		if (fitted(first, addition, part) == part && passes())
			return;
	}
	for (size_t i = 0; i < count; i++)
		first[i].added[addition] = enough[i];
	if (count > 1) {
		remove_unneeded(addition, first, count / 2);
		remove_unneeded(addition, first + count / 2, count - count / 2);
	}
}

/* Such as "the load at lock.h:20", and then the remark. */
static const char *
site_name(const struct access_site *site, const char *remark)
{
	return string_kept("the %s at %s", KIND_NAMES[site->kind], position_name(site->at, remark));
}

static void
describe_site(struct strings *changes, const struct access_site *site)
{
	const enum ordering on_failure = site->added[ADD_ON_FAILURE];
	const enum ordering order = site->written | site->added[ADD_ORDER] | on_failure;
	const char *const written = is_plain(site) ? "not atomic" : ORDER_NAMES[site->written];

	if (order != site->written)
		strings_add_once(changes,
		    site_name(
			site, string_kept(" is %s and needs %s", written, ORDER_NAMES[order])));
	if (on_failure != ORDER_RELAXED)
		strings_add_once(changes,
		    site_name(
			site, string_kept(" needs %s for when it fails", ORDER_NAMES[on_failure])));
	for (enum addition side = ADD_FENCE_AFTER; side <= ADD_FENCE_BEFORE; side++) {
		const char *const name = ORDER_NAMES[site->added[side]];

		if (site->added[side] != ORDER_RELAXED)
			strings_add_once(changes,
			    string_kept("it needs %s %s fence %s %s", *name == 'a' ? "an" : "a",
				name, side == ADD_FENCE_BEFORE ? "before" : "after",
				site_name(site, "")));
	}
}

/* Starts from additions that pass, keeps only those that are needed, and describes them. */
static const char *
reduce(void)
{
	const size_t count = site_count;
	struct strings changes = {0};

	for (enum addition addition = 0; addition < ADDITION_COUNT; addition++)
		remove_unneeded(addition, sites, count);
	for (size_t i = 0; i < count; i++)
		describe_site(&changes, &sites[i]);
	changes = strings_keep(changes);
	return strings_join(&changes, "; ");
}

/* Returns the fix that this strength leads to, or NULL. */
static const char *
find_fix(const struct strength *strength)
{
	while (passes_with(strength)) {
		const char *const fix = reduce();

		if (search.has_given_up)
			break;
		search.plan.options.series++;
		const struct test_outcome outcome = run_test_cases(&search.plan);

		if (outcome.result.fault != FAULT_NONE)
			remember_fault(&outcome);
		else if (*fix != '\0')
			return fix;
		else
			search.has_given_up = true; /* The fault is too rare to meet again. */
	}
	return NULL;
}

void
fix_describe(struct text *text, const struct test_plan *plan, const struct test_outcome *failure,
    bool is_explained)
{
	const struct strength *strength = STRENGTHS;

	search = (struct fix_search){*plan, steps_taken + plan->most_steps, .has_begun = true};
	search.plan.least_schedules = keep(new_array(uint32_t, plan->check.case_count));
	memset((void *)slots, 0, sizeof(slots));
	site_count = 0;
	remember_fault(failure);
	const char *fix = find_fix(strength);

	while (fix == NULL && strength < FULL_FENCES)
		fix = find_fix(++strength);
	if (fix == NULL) {
		if (!is_explained)
			text_add(text, ". %s",
			    search.has_given_up ?
				"No fix was found within the search's limits; raise --duration" :
				"No order is at fault, and no fix was found: the lock also fails "
				"with a seq_cst fence around every access");
		return;
	}
	text_add(
	    text, ". Too weak: %s. With that change, the lock passed this check in the model", fix);
	/* The CPU decides whether seq_cst accesses or a full fence cost less, so give both. */
	const char *const other = strength->order == ORDER_SEQ_CST ? find_fix(FULL_FENCES) : NULL;

	if (other != NULL && !string_equal(other, fix))
		text_add(text, ". Another fix passed too: %s", other);
}
