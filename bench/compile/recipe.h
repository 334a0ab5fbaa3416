/* Running recipe.sh in a temporary folder, and explaining its failures. */
#ifndef COMPILE_RECIPE_H
#define COMPILE_RECIPE_H

#include "base/command.h"
#include "base/text.h"

/* A temporary folder that holds the built-in sources, and whatever is compiled from them. */
struct folder {
	char *path; /* NULL until it is made */
};

/* These two make the folder if need be. */
bool folder_open(struct folder *, struct error *);
bool folder_write(
    struct folder *, const char *name, const char *bytes, size_t length, struct error *);
void folder_remove(struct folder *);

/*
 * Makes the folder, and checks that the compiler is the one that built this program. With another,
 * a user's unit would differ from the shipped ones by more than its source.
 */
bool recipe_prepare(struct folder *, struct error *);
/* The recipe's command line, without flags. recipe.sh's usage explains the 4 words. */
struct strings recipe_command(const struct folder *, const char *const words[4]);
/* Runs the command line, and frees it. False if it could not start, or was interrupted. */
bool recipe_run(struct strings *argv, struct command_result *, struct error *);
/* Why instrumented.sh refused the lock, or NULL if it didn't. */
const char *recipe_refusal(const struct command_result *);
/* Sets the error for a failed run, with advice and the compiler's messages. `tool` may be NULL. */
void recipe_explain(
    const char *header, const char *tool, const struct command_result *, struct error *);

#endif
