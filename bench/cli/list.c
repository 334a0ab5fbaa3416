#include <string.h>

#include "base/alloc.h"
#include "base/choice.h"
#include "cli/command.h"
#include "cli/view.h"
#include "model/machine.h"
#include "units/workshop.h"

enum { NAME, KIND, BYTES, CPUS, TRAITS, DESCRIPTION, PARAMS, COLUMN_COUNT };

static const struct column COLUMNS[] = {
    [NAME] = {"name", "name", NULL},
    [KIND] = {"kind", NULL, NULL},
    [BYTES] = {"bytes", "bytes", show_count},
    [CPUS] = {"cpus", "CPUs", show_count},
    [TRAITS] = {"traits", "traits", NULL},
    [DESCRIPTION] = {"description", "description", NULL},
    [PARAMS] = {"params", NULL, NULL},
};

static struct value *
add_entry(struct table *table, const char *kind, const char *name, const char *description)
{
	struct value *const values = table_add_row(table);

	values[NAME].text = string_copy(name);
	values[KIND].text = string_copy(kind);
	values[DESCRIPTION].text = string_copy(description);
	return values;
}

static char *
traits_in_words(const struct lock_type *lock)
{
	const struct {
		bool holds;
		const char *word;
	} traits[] = {
	    {lock->traits & LB_FIFO, "fifo"},
	    {lock->traits & LB_SLEEPS, "sleeps"},
	    {lock->traits & LB_NUMA_AWARE, "numa"},
	    {lock->try_acquire != NULL, "try"},
	};
	struct text words = {0};

	for (size_t i = 0; i < COUNT_OF(traits); i++)
		if (traits[i].holds)
			text_add_item(&words, " ", "%s", traits[i].word);
	return words.chars;
}

static bool
add_locks(struct table *table, struct workshop *workshop, enum format format, struct error *error)
{
	struct strings names = catalogue_names(ROLE_LOCK);
	bool ok = workshop_build_all_locks(workshop, error);

	(void)format;
	for (size_t i = 0; ok && i < names.count; i++) {
		const struct lock_type *const lock = workshop_lock(workshop, names.items[i], error);

		if (!(ok = lock != NULL))
			break;
		struct value *const values =
		    add_entry(table, "lock", lock->name, lock->description);

		values[BYTES].number = (double)lock->size;
		values[TRAITS].text = traits_in_words(lock);
	}
	strings_free(&names);
	return ok;
}

static bool
add_workloads(
    struct table *table, struct workshop *workshop, enum format format, struct error *error)
{
	struct strings names = catalogue_names(ROLE_WORKLOAD);
	bool ok = true;

	for (size_t i = 0; i < names.count; i++) {
		const struct workload_type *const workload =
		    workshop_workload(workshop, names.items[i], false, error);

		if (!(ok = workload != NULL))
			break;
		struct value *const values =
		    add_entry(table, "workload", workload->name, workload->description);
		struct text params = {0};

		for (const struct work_param *param = workload->params; param->name != NULL;
		     param++) {
			char *const setting =
			    string_format("  %s=%s", param->name, param->fallback);

			text_add_item(&params, " ", "%s", setting + strspn(setting, " "));
			if (format_is_for_people(format))
				add_entry(table, "param", setting, param->description);
			free(setting);
		}
		values[PARAMS].text = params.chars;
	}
	strings_free(&names);
	return ok;
}

static bool
add_machines(
    struct table *table, struct workshop *workshop, enum format format, struct error *error)
{
	struct strings names = model_machine_names();

	(void)workshop, (void)format;
	for (size_t i = 0; i < names.count; i++) {
		struct model_machine machine = {0};

		if (model_machine_load(&machine, names.items[i], error))
			add_entry(table, "machine", names.items[i], machine.name)[CPUS].number =
			    machine.cpu_count;
		model_machine_free(&machine);
	}
	strings_free(&names);
	return true;
}

static enum outcome
list(const struct arguments *arguments, struct error *error)
{
	static const char *const topics[] = {"locks", "workloads", "machines"};
	static bool (*const adders[])(struct table *, struct workshop *, enum format,
	    struct error *) = {add_locks, add_workloads, add_machines};
	const struct table empty = {.columns = COLUMNS, .column_count = COLUMN_COUNT};
	struct table table = empty;
	struct workshop workshop = {0};
	struct view view;
	bool ok = true;
	size_t first = 0;

	if (!view_parse(&view, arguments, error) ||
	    (arguments->operands.count > 0 &&
		!choose(
		    "list", arguments->operands.items[0], topics, COUNT_OF(topics), &first, error)))
		return OUTCOME_ERROR;
	const size_t last = arguments->operands.count > 0 ? first : COUNT_OF(topics) - 1;

	/* People get a table for each topic, and programs one for all. */
	for (size_t i = first; i <= last; i++) {
		if (first != last)
			table_add_heading(&table, string_copy(topics[i]));
		if (!(ok = adders[i](&table, &workshop, view.format, error)))
			break;
		if (i < last && !format_is_for_people(view.format))
			continue;
		table_print_and_free(table, view.format, stdout);
		fputs(i < last ? "\n" : "", stdout);
		table = empty;
	}
	table_free(&table);
	workshop_free(&workshop);
	return ok ? OUTCOME_DONE : OUTCOME_ERROR;
}

const struct command LIST_COMMAND = {
    .name = "list",
    .operands = "[locks|workloads|machines]",
    .purpose = "Name the locks, workloads and simulated machines",
    .most_operands = 1,
    .option_sets = FOR_TABLES,
    .details = "A lock's bytes leave out any slots or nodes that it allocates.\n\n"
	       "Example:\n"
	       "  lockbench list workloads\n",
    .run = list,
};
