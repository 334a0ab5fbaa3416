/* Lists what a word of the command line could become, for shell completion. */
#include "cli/command.h"

#include <string.h>

#include "compile/catalogue.h"
#include "measure/host/topology.h"
#include "model/model.h"
#include "plot/plot.h"

struct typed_word {
	const char *word;
	size_t prefix_length; /* of its "--option=", and of any earlier items of its list */
};

static void
offer(struct typed_word typed, const char *name, const char *description)
{
	if (string_starts_with(name, typed.word + typed.prefix_length))
		printf("%.*s%s%s%s\n", (int)typed.prefix_length, typed.word, name,
		    description != NULL ? "\t" : "", string_or(description, ""));
}

static void
offer_each(struct typed_word typed, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		offer(typed, names[i], NULL);
}

static void
offer_and_free(struct typed_word typed, struct strings names)
{
	offer_each(typed, (const char *const *)names.items, names.count);
	strings_free(&names);
}

static void
offer_values(struct typed_word typed, enum option option)
{
	if (option == OPTION_LOCKS || option == OPTION_PAGE_LOCK)
		offer_and_free(typed, catalogue_names(ROLE_LOCK));
	else if (option == OPTION_WORKLOADS)
		offer_and_free(typed, catalogue_names(ROLE_WORKLOAD));
	else if (option == OPTION_MACHINE)
		offer_and_free(typed, model_machine_names());
	else if (option == OPTION_COSTS)
		offer_and_free(typed, costs_families());
	else if (option == OPTION_THREADS)
		offer_each(typed, (const char *const[]){"auto", "max"}, 2);
	else if (option == OPTION_PLACEMENT)
		offer_each(typed, PLACEMENT_NAMES, PLACEMENT_POLICY_COUNT);
	else if (option == OPTION_FORMAT)
		offer_each(typed, FORMAT_NAMES, FORMAT_COUNT);
	else if (option == OPTION_FIGURE)
		offer_each(typed, METRIC_NAMES, METRIC_COUNT);
	else if (option == OPTION_BY)
		offer_each(typed, GROUPING_NAMES, GROUPING_COUNT);
	else if (option == OPTION_REGIME)
		offer(typed, "all", NULL);
	else if (option == OPTION_X)
		offer(typed, "threads", NULL);
	for (unsigned i = 0; i < SETTING_COUNT; i++) {
		if (option == OPTION_X)
			offer(typed, setting_name(&SETTINGS[i]), NULL);
		else if (option == OPTION_SETTINGS + i)
			offer_each(typed, SETTINGS[i].field.names, SETTINGS[i].field.name_count);
	}
}

static void
complete_in(const struct command *command, const char *before, const char *word)
{
	const size_t name_length = word[0] == '-' ? strcspn(word, "=") : 0;
	const bool is_joined = name_length > 0 && word[name_length] == '=';
	const char *const comma = strrchr(word, ',');
	const struct typed_word typed = {word,
	    comma != NULL ? (size_t)(comma + 1 - word) :
		is_joined ? name_length + 1 :
			    0};
	const enum option option_of_value = option_with_value(
	    command, is_joined ? string_kept("%.*s", (int)name_length, word) : before);

	if (option_of_value == OPTION_LOCKS)
		offer_each(typed, (const char *const[]){"all", SYSTEM_LOCK},
		    command == &EXEC_COMMAND ? 2 : 1);
	if (option_of_value != OPTION_COUNT) {
		offer_values(typed, option_of_value);
	} else if (word[0] == '-') {
		for (enum option i = 0; i < OPTION_COUNT; i++)
			if (option_help(command, i) != NULL)
				offer(typed, option_name(i), option_help(command, i));
	} else if (command == &LIST_COMMAND) {
		offer_each(typed, LIST_TOPICS, LIST_TOPIC_COUNT);
	} else if (command == &AB_COMMAND || command == &CHECK_COMMAND) {
		offer_values(typed, OPTION_LOCKS);
	}
}

void
complete(const struct command *const *commands, size_t count, char *const *words)
{
	const char *before = "", *word = "";

	/* bash makes three words of --option=value. */
	for (char *const *at = words; *at != NULL; at++) {
		if (string_equal(*at, "--") && at[1] != NULL)
			return;
		before = at > words && string_equal(at[-1], "=") ? before : word;
		word = string_equal(*at, "=") ? "" : *at;
	}
	if (words[0] == NULL || words[1] == NULL) {
		const struct typed_word typed = {word, 0};

		for (size_t i = 0; i < count; i++)
			offer(typed, commands[i]->name, commands[i]->purpose);
		offer_each(typed, (const char *const[]){"--help", "--version"}, 2);
		return;
	}
	for (size_t i = 0; i < count; i++)
		if (string_equal(words[0], commands[i]->name))
			complete_in(commands[i], before, word);
}
