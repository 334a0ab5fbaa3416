/* The headers that this program ships, and the units that this process can run. */
#ifndef COMPILE_CATALOGUE_H
#define COMPILE_CATALOGUE_H

#include "base/embedded.h"
#include "base/text.h"
#include "compile/unit.h"
#include "samples/scenario.h"

enum role { ROLE_LOCK, ROLE_WORKLOAD };

bool is_cxx_header(const char *path);
/* These two ignore the macros after a lock's name, as in "my.h:CAP=4". */
bool is_header(const char *word);
/* True for a header and for a word with a '/'. Any other word is the name of a shipped header. */
bool is_path(const char *word);
/* In alphabetical order. */
struct strings catalogue_names(enum role);
/* Its path among the embedded files; or NULL, with an error that suggests a name. */
const char *catalogue_header(enum role, const char *name, struct error *);
/* True for the adapters, except pthread-mutex, for which the model has a version of its own. */
bool catalogue_model_lacks(const char *lock);

/* From kinds.def, by enum unit_kind. A tool of "-" stands for none. */
extern const struct unit_kind_names {
	const char *folder, *tool;
} UNIT_KINDS[];

/* Where the recipe puts a unit, below its build folder. The key holds each header's `word`. */
const char *unit_file(struct unit_key);
/* The unit's shared object, if it is built into this program; or NULL. */
const struct embedded_file *catalogue_image(struct unit_key);
/* Whether it is loaded or built in. `make bench` leaves most out. */
bool catalogue_has(struct unit_key);
/* Loads a shared object that the recipe made. */
bool catalogue_load(const char *path, struct error *);

/*
 * Returns the copy at that code offset, or another if there is none there, or NULL on an error.
 * It loads the unit if that is built in.
 */
const struct unit_copy *catalogue_find(struct unit_key, uint32_t code_offset, struct error *);
/* These two are measured in the loaded code of a unit that has a loop. */
uint32_t unit_code_offset(const struct unit_copy *);
uint32_t catalogue_code_offset_count(struct unit_key);

enum { MAX_PARAMS = 32 };

/* Gives each of the workload's settings its value: the scenario's, or else its default. */
bool params_resolve(const struct workload_type *, const struct scenario *,
    double values[MAX_PARAMS], struct error *);

#endif
