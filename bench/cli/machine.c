#include "base/alloc.h"
#include "cli/command.h"
#include "machine/facts.h"

enum { NAME, VALUE, COLUMN_COUNT };

static void
add_facts(struct table *table, json_t *facts, enum format format)
{
	const char *name;
	const json_t *fact;

	json_object_foreach (facts, name, fact) {
		struct value *const values = table_add_row(table);

		values[NAME].text = string_copy(name);
		values[VALUE].text = json_in_words(fact);
		if (values[VALUE].text == NULL && format_is_for_people(format))
			values[VALUE].text = string_copy("-");
	}
}

static enum outcome
machine(const struct arguments *arguments, struct error *error)
{
	static const struct column columns[] = {
	    [NAME] = {"name", "fact", NULL}, [VALUE] = {"value", "value", NULL}};
	struct table table = {.columns = columns, .column_count = COLUMN_COUNT};
	struct topology topology;
	struct view view;

	if (!view_parse(&view, arguments, error) ||
	    !topology_load(&topology, option_value(arguments, OPTION_TOPOLOGY), error))
		return OUTCOME_ERROR;
	json_t *const facts = machine_facts(&topology), *const build = build_facts();

	add_facts(&table, facts, view.format);
	add_facts(&table, build, view.format);
	table.after = machine_advice(facts);
	table_print(&table, view.format, stdout);
	table_free(&table);
	json_decref(build);
	json_decref(facts);
	topology_free(&topology);
	return OUTCOME_DONE;
}

const struct command MACHINE_COMMAND = {
    .name = "machine",
    .operands = "",
    .purpose = "Describe this machine and build, with advice on noise",
    .option_sets = FOR_TABLES | FOR_TOPOLOGY,
    .details = "Every results file records the same facts.\n",
    .run = machine,
};
