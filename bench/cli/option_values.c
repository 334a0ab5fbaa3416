/* Parses the values of options: lists, ranges, rounds, budgets and the compiler's flags. */
#include "cli/options.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/choice.h"
#include "base/clock.h"
#include "base/numbering.h"
#include "cli/sweep.h"
#include "cli/terminal.h"

enum { HIGHEST_CPU = 65535 };

struct value_range {
	uint64_t first, last;
};

bool
parse_rounds_and_seed(
    const struct arguments *arguments, uint32_t *rounds, uint64_t *seed, struct error *error)
{
	/* JSON readers keep whole numbers exact up to here. */
	const uint64_t highest_seed = (UINT64_C(1) << 53) - 1;
	uint64_t count;

	if (!parse_count(option_value(arguments, OPTION_ROUNDS), 1, MOST_ROUNDS, &count, error))
		return fail_in_option(error, OPTION_ROUNDS);
	*rounds = (uint32_t)count;
	*seed = (clock_read_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 16) & UINT32_MAX;
	return option_value(arguments, OPTION_SEED) == NULL ||
	    parse_count(option_value(arguments, OPTION_SEED), 0, highest_seed, seed, error) ||
	    fail_in_option(error, OPTION_SEED);
}

bool
parse_budget(const struct arguments *arguments, uint64_t *budget_ns, struct error *error)
{
	const uint64_t longest_ns = 86400 * NS_PER_S;

	*budget_ns = 0;
	if (!option_given(arguments, OPTION_BUDGET))
		return true;
	if (option_given(arguments, OPTION_ROUNDS))
		return fail_input(
		    error, "--budget sets the number of rounds; give it or --rounds, not both");
	if (!parse_time(option_value(arguments, OPTION_BUDGET), longest_ns, budget_ns, error))
		return fail_in_option(error, OPTION_BUDGET);
	/* A budget of 0 would mean that none was given. */
	*budget_ns = MAX(*budget_ns, 1);
	return true;
}

bool
parse_name_list(const char *list, struct strings *names, struct error *error)
{
	const struct strings items = strings_keep(strings_split(list, ','));
	struct numbering seen = {0};

	if (strings_contain(&items, ""))
		return fail_input(error, "'%.80s' has an empty item", list);
	for (size_t i = 0; i < items.count; i++)
		if (numbering_add(&seen, "%s", items.items[i]) == names->count)
			strings_add(names, "%s", items.items[i]);
	numbering_free(&seen);
	return true;
}

/* "max" stands for `max`, unless that is 0. */
static bool
parse_bound(const char *text, struct value_range allowed, uint64_t max, uint64_t *bound,
    struct error *error)
{
	*bound = max;
	return (max > 0 && string_equal(text, "max")) ||
	    parse_count(text, allowed.first, allowed.last, bound, error);
}

static bool
parse_range(const char *text, struct value_range allowed, uint64_t max, struct value_range *range,
    struct error *error)
{
	const char *const dash = text[0] != '\0' ? strchr(text + 1, '-') : NULL;
	const bool is_pair = dash != NULL && dash[1] != '\0';
	const char *const first = is_pair ? string_kept("%.*s", (int)(dash - text), text) : text;

	if (!parse_bound(first, allowed, max, &range->first, error) ||
	    !parse_bound(is_pair ? dash + 1 : text, allowed, max, &range->last, error))
		return false;
	return range->first <= range->last ||
	    fail_input(error, "the range %.80s runs backwards; put the lower number first", text);
}

static bool
parse_values(
    const struct setting *setting, const char *text, struct value_range *range, struct error *error)
{
	size_t choice = 0;
	bool ok;

	if (setting->unit == UNIT_PERCENT && string_ends_with(text, "%"))
		text = string_kept("%.*s", (int)strlen(text) - 1, text);
	if (setting->unit == UNIT_PERCENT && strchr(text, '.') != NULL)
		return fail_input(
		    error, "'%.80s' is not a whole number; give a percentage, such as 90", text);
	if (setting->unit == UNIT_COUNT || setting->unit == UNIT_PERCENT)
		return parse_range(text, (struct value_range){0, setting->most}, 0, range, error);
	if (setting->unit == UNIT_NAME) {
		ok = choose(setting_name(setting), text, setting->field.names,
		    setting->field.name_count, &choice, error);
		range->first = choice;
	} else if (setting->unit == UNIT_NS) {
		ok = parse_time(text, setting->most, &range->first, error);
	} else {
		ok = parse_si_count(text, setting->most, &range->first, error);
	}
	range->last = range->first;
	return ok;
}

bool
parse_setting_list(
    const struct setting *setting, const char *list, struct numbers *values, struct error *error)
{
	struct strings items = {0};
	struct numbering seen = {0};
	bool ok = parse_name_list(list, &items, error);
	struct value_range range = {0};

	for (size_t i = 0; ok && i < items.count; i++) {
		ok = parse_values(setting, items.items[i], &range, error);
		for (uint64_t value = range.first; ok && value <= range.last; value++)
			if (numbering_add(&seen, "%" PRIu64, value) == values->count)
				*append(values->items, values->count) = value;
	}
	numbering_free(&seen);
	strings_free(&items);
	return ok;
}

bool
parse_param_list(const char *list, struct pairs *params, struct error *error)
{
	const struct strings items = strings_keep(strings_split(list, ','));
	struct numbering seen = {0};
	const char *name = NULL;
	bool ok = true;

	for (size_t i = 0; ok && i < items.count; i++) {
		const char *const item = items.items[i], *const equals = strchr(item, '=');
		const char *const value = equals != NULL ? equals + 1 : item;

		name = equals != NULL ? string_kept("%.*s", (int)(equals - item), item) : name;
		if (name == NULL || strchr(item, ' ') != NULL)
			ok = fail_input(error, "'%.80s' is not of the form name=value", item);
		else if (numbering_add(&seen, "%s=%s", name, value) == params->count)
			*append(params->items, params->count) = (struct pair){name, value};
	}
	numbering_free(&seen);
	return ok;
}

bool
parse_cpu_list(const char *list, uint32_t **cpus, size_t *count, struct error *error)
{
	const struct strings items = strings_keep(strings_split(list, ','));
	struct value_range range;

	for (size_t i = 0; i < items.count && *count <= HIGHEST_CPU; i++) {
		if (!parse_range(
			items.items[i], (struct value_range){0, HIGHEST_CPU}, 0, &range, error))
			return false;
		for (uint64_t cpu = range.first; cpu <= range.last; cpu++)
			*append(*cpus, *count) = (uint32_t)cpu;
	}
	return true;
}

bool
parse_thread_list(const char *list, const struct placement *placement, uint32_t cpu_count,
    uint32_t **threads, size_t *count, struct error *error)
{
	const uint32_t max = MIN(cpu_count, MAX_THREADS);
	bool wanted[MAX_THREADS + 1] = {false};
	struct strings items = {0};
	bool ok = parse_name_list(list, &items, error);

	for (size_t i = 0; ok && i < items.count; i++) {
		uint32_t automatic[MAX_AUTO_COUNTS];
		struct value_range range;

		if (string_equal(items.items[i], "auto")) {
			const size_t auto_count = placement_auto_counts(placement, max, automatic);

			for (size_t j = 0; j < auto_count; j++)
				wanted[automatic[j]] = true;
			continue;
		}
		ok = parse_range(
		    items.items[i], (struct value_range){1, MAX_THREADS}, max, &range, error);
		if (ok)
			memset(wanted + range.first, true, range.last - range.first + 1);
	}
	for (uint32_t number = 1; number <= MAX_THREADS; number++)
		if (wanted[number])
			*append(*threads, *count) = number;
	strings_free(&items);
	return ok;
}

static bool
parse_words(const struct arguments *arguments, enum option option, struct strings *words,
    struct error *error)
{
	return shell_words(string_or(option_value(arguments, option), ""), words, error) ||
	    fail_in_option(error, option);
}

static bool
parse_defines(const char *list, struct pairs *defines, struct error *error)
{
	const bool ok = parse_param_list(list, defines, error);

	keep(defines->items);
	each_item (const struct pair, define, defines->items, defines->count) {
		if (!is_identifier(define->name))
			return fail_input(error, "'%.80s' is not a valid macro name", define->name);
		if (define->value[0] == '\0' || strchr(define->value, '=') != NULL)
			return fail_input(error, "'%.80s' is not a valid value for %s",
			    define->value, define->name);
	}
	return ok;
}

bool
compile_options_parse(struct compiler *compiler, const struct arguments *arguments,
    struct pairs *defines, struct error *error)
{
	struct compile_inputs *const compile_inputs = &compiler->sources.compile_inputs;

	*defines = (struct pairs){0};
	return parse_words(arguments, OPTION_CFLAGS, &compile_inputs->cflags, error) &&
	    parse_words(arguments, OPTION_LIBS, &compile_inputs->libs, error) &&
	    (!option_given(arguments, OPTION_DEFINE) ||
		parse_defines(option_value(arguments, OPTION_DEFINE), defines, error) ||
		fail_in_option(error, OPTION_DEFINE));
}

bool
compile_options_finish(
    struct compiler *compiler, const struct arguments *arguments, struct error *error)
{
	for (enum option option = OPTION_CFLAGS; option <= OPTION_LIBS; option++)
		if (option_given(arguments, option) &&
		    !compiler->sources.compile_inputs.has_own_header)
			return fail_input(error,
			    "%s is for headers given by path, but you gave none; for the shipped "
			    "locks, use --define, or build with CFLAGS",
			    option_name(option));
	say_each("", &compiler->sources.notes);
	return true;
}
