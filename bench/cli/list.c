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
	struct strings names = catalogue_names(ROLE_LOCK);
	bool ok = compiler_build_all_locks(compiler, error);

	for (size_t i = 0; ok && i < names.count; i++) {
		const struct lock_type *const lock = compiler_lock(compiler, names.items[i], error);

		ok = lock != NULL;
		if (!ok)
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
    struct table *table, struct compiler *compiler, enum format format, struct error *error)
{
	struct strings names = catalogue_names(ROLE_WORKLOAD);
	bool ok = true;

	for (size_t i = 0; i < names.count; i++) {
		const struct workload_type *const workload =
		    compiler_workload(compiler, names.items[i], error);

		ok = workload != NULL;
		if (!ok)
			break;
		struct value *const values =
		    add_entry(table, "workload", workload->name, workload->description);
		struct text params = {0};

		for (const struct work_param *param = workload->params; param->name != NULL;
		     param++) {
			const char *const setting =
			    string_kept("  %s=%s", param->name, param->fallback);

			text_add_item(&params, " ", "%s", setting + strspn(setting, " "));
			if (format_is_for_people(format))
				add_entry(table, "param", setting, param->description);
		}
		values[PARAMS].text = keep(params.chars);
	}
	strings_free(&names);
	return ok;
}

static void
add_machines(struct table *table, struct error *error)
{
	struct strings names = model_machine_names();

	for (size_t i = 0; i < names.count; i++) {
		struct model_machine machine = {0};

		if (model_machine_load(&machine, names.items[i], error))
			add_entry(table, "machine", string_kept("%s", names.items[i]),
			    string_kept("%s", machine.name))[CPUS]
			    .number = machine.cpu_count;
	}
	strings_free(&names);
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

static void
add_constants(struct table *table, struct error *error)
{
	struct strings names = catalogue_names(ROLE_LOCK);

	for (size_t i = 0; i < names.count; i++)
		add_constants_of(table, catalogue_header(ROLE_LOCK, names.items[i], error));
	strings_free(&names);
}

static bool
add_topic(struct table *table, enum list_topic topic, enum format format, struct error *error)
{
	struct compiler compiler = {0};
	bool ok = true;

	if (topic == LIST_LOCKS)
		ok = add_locks(table, &compiler, error);
	else if (topic == LIST_WORKLOADS)
		ok = add_workloads(table, &compiler, format, error);
	else if (topic == LIST_MACHINES)
		add_machines(table, error);
	else
		add_constants(table, error);
	compiler_free(&compiler);
	return ok;
}

static enum outcome
list(const struct arguments *arguments, const struct view *view, struct error *error)
{
	size_t first = LIST_LOCKS, last = LIST_MACHINES;

	if (arguments->operands.count > 0) {
		if (!choose("list", arguments->operands.items[0], LIST_TOPICS, LIST_TOPIC_COUNT,
			&first, error))
			return OUTCOME_ERROR;
		last = first;
	}
	struct table table = table_new(COLUMNS, COLUMN_COUNT);

	for (size_t i = first; i <= last; i++) {
		table_add_heading(&table, first != last ? LIST_TOPICS[i] : NULL);
		if (!add_topic(&table, (enum list_topic)i, view->format, error)) {
			table_free(&table);
			return OUTCOME_ERROR;
		}
		/* People get a table for each topic. CSV and JSON have one for all. */
		if (i < last && format_is_for_people(view->format)) {
			table_print_and_free(table, view->format, stdout);
			putchar('\n');
			table = table_new(COLUMNS, COLUMN_COUNT);
		}
	}
	table_print_and_free(table, view->format, stdout);
	return OUTCOME_DONE;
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
