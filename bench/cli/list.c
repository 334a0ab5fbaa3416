/* `lockbench list`: the shipped locks, workloads, simulated machines and constants. */
#include <stdio.h>
#include <string.h>

#include "base/choice.h"
#include "cli/command.h"
#include "compile/compiler.h"
#include "model/model.h"
#include "report/table.h"

const char *const LIST_TOPICS[] = {"locks", "workloads", "machines", "constants"};

enum { NAME, KIND, BYTES, CPUS, TRAITS, DESCRIPTION, PARAMS, COLUMN_COUNT };

static const struct column COLUMNS[] = {
    [NAME] = {"name", "name", NULL},
    [KIND] = {"kind", NULL, NULL},
    [BYTES] = {"bytes", "bytes", format_count},
    [CPUS] = {"cpus", "CPUs", format_count},
    [TRAITS] = {"traits", "traits", NULL},
    [DESCRIPTION] = {"description", "description", NULL},
    [PARAMS] = {"params", NULL, NULL},
};

static struct value *
add_entry(struct table *table, const char *kind, const char *name, const char *description)
{
	struct value *const values = table_add_row(table);

	values[NAME].text = name;
	values[KIND].text = kind;
	values[DESCRIPTION].text = description;
	return values;
}

static const char *
traits_in_words(const struct lock_type *lock)
{
	const struct {
		bool holds;
		const char *word;
	} traits[] = {
	    {lock->traits & LB_FIFO, "fifo"},
	    {lock->traits & LB_SLEEPS, "sleeps"},
	    {lock->traits & LB_NUMA_AWARE, "numa"},
	    {lock->reading == READS_SHARED, "read"},
	    {lock->reading == READS_OPTIMISTICALLY, "retry"},
	    {lock->try_acquire != NULL, "try"},
	};
	struct text words = {0};

	for (size_t i = 0; i < COUNT_OF(traits); i++)
		if (traits[i].holds)
			text_add_item(&words, " ", "%s", traits[i].word);
	return keep(words.chars);
}

static bool
add_locks(struct table *table, struct compiler *compiler, struct error *error)
{
	const struct strings names = strings_keep(catalogue_names(ROLE_LOCK));

	if (!compiler_build_all_locks(compiler, error))
		return false;
	for (size_t i = 0; i < names.count; i++) {
		const struct lock_type *const lock = compiler_lock(compiler, names.items[i], error);

		if (lock == NULL)
			return false;
		struct value *const values =
		    add_entry(table, "lock", lock->name, lock->description);

		values[BYTES].number = (double)lock->size;
		values[TRAITS].text = traits_in_words(lock);
	}
	return true;
}

static bool
add_workloads(
    struct table *table, struct compiler *compiler, enum format format, struct error *error)
{
	const struct strings names = strings_keep(catalogue_names(ROLE_WORKLOAD));

	for (size_t i = 0; i < names.count; i++) {
		const struct workload_type *const workload =
		    compiler_workload(compiler, names.items[i], error);

		if (workload == NULL)
			return false;
		struct value *const values =
		    add_entry(table, "workload", workload->name, workload->description);
		struct text params = {0};

		for (const struct work_param *param = workload->params; param->name != NULL;
		     param++) {
			const char *const setting =
			    string_kept("%s=%s", param->name, param->fallback);

			text_add_item(&params, " ", "%s", setting);
			if (format_is_for_people(format))
				add_entry(table, "param", string_kept("  %s", setting),
				    param->description);
		}
		values[PARAMS].text = keep(params.chars);
	}
	return true;
}

static bool
add_machines(struct table *table, struct error *error)
{
	const struct strings names = strings_keep(model_machine_names());

	for (size_t i = 0; i < names.count; i++) {
		struct model_machine machine = {0};

		if (!model_machine_load(&machine, names.items[i], error))
			return false;
		add_entry(table, "machine", names.items[i], machine.name)[CPUS].number =
		    machine.cpu_count;
	}
	return true;
}

/* A constant is a one-line comment, and then a definition within #ifndef. */
static void
add_constants_of(struct table *table, const char *header)
{
	static const char sign[] = " */\n#ifndef LB_";
	const char *const text = embedded_file(header)->text;

	for (const char *at = text; (at = strstr(at, sign)) != NULL; at++) {
		const char *comment = at;
		char name[64], value[64];

		while (comment > text && comment[-1] != '\n')
			comment--;
		if (string_starts_with(comment, "/* ") &&
		    sscanf(at, " */ #ifndef %*s #define %63s%*1[ ]%63[^\n]", name, value) == 2) {
			const char *const digits = value + strcspn(value, "0123456789");

			comment += strlen("/* ");
			add_entry(table, "constant",
			    *digits == '\0' ? string_kept("%s=%s", name, value) :
					      string_kept("%s=%.*s", name,
						  (int)strspn(digits, "0123456789"), digits),
			    string_kept("%.*s", (int)(at - comment), comment));
		}
	}
}

static bool
add_topic(struct table *table, enum list_topic topic, struct compiler *compiler, enum format format,
    struct error *error)
{
	if (topic == LIST_LOCKS)
		return add_locks(table, compiler, error);
	if (topic == LIST_WORKLOADS)
		return add_workloads(table, compiler, format, error);
	if (topic == LIST_MACHINES)
		return add_machines(table, error);
	const struct strings locks = strings_keep(catalogue_names(ROLE_LOCK));

	for (size_t i = 0; i < locks.count; i++)
		add_constants_of(table, catalogue_header(ROLE_LOCK, locks.items[i], error));
	return true;
}

static enum outcome
list(const struct arguments *arguments, const struct view *view, struct error *error)
{
	const bool is_one_topic = arguments->operands.count > 0;
	size_t first = LIST_LOCKS;

	if (is_one_topic &&
	    !choose(
		"list", arguments->operands.items[0], LIST_TOPICS, LIST_TOPIC_COUNT, &first, error))
		return OUTCOME_ERROR;
	const size_t last = is_one_topic ? first : LIST_MACHINES;
	struct table table = table_new(COLUMNS, COLUMN_COUNT);
	struct compiler compiler = {0};
	bool ok = true;

	for (size_t i = first; ok && i <= last; i++) {
		/* People get a table for each topic. CSV and JSON have one for all. */
		if (i > first && format_is_for_people(view->format)) {
			table_print_and_free(table, view->format, stdout);
			putchar('\n');
			table = table_new(COLUMNS, COLUMN_COUNT);
		}
		table_add_heading(&table, is_one_topic ? NULL : LIST_TOPICS[i]);
		ok = add_topic(&table, (enum list_topic)i, &compiler, view->format, error);
	}
	if (ok)
		table_print(&table, view->format, stdout);
	table_free(&table);
	compiler_free(&compiler);
	return ok ? OUTCOME_DONE : OUTCOME_ERROR;
}

const struct command LIST_COMMAND = {
    .name = "list",
    .operands = "[locks|workloads|machines|constants]",
    .purpose = "Name the locks, workloads and simulated machines",
    .most_operands = 1,
    .option_sets = FOR_TABLES,
    .details = "A lock's size in bytes leaves out any slots or nodes that it allocates.\n"
	       "The constants are the macros in the shipped locks that --define can set.\n\n"
	       "Examples:\n"
	       "  lockbench list workloads\n",
    .run = list,
};
