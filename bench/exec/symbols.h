/* Turns the addresses in a profile into the names of functions, source lines and variables. */
#ifndef EXEC_SYMBOLS_H
#define EXEC_SYMBOLS_H

#include "base/numbering.h"
#include "exec/preload/report.h"
#include "samples/program_run.h"

/* wrappers.c */

/* Whether a function's name suggests that it takes or releases a lock for its callers. */
bool is_wrapper(const char *function);

/* machine_code.c, which needs libdw */

struct Dwfl_Module;
enum lock_effect { TAKES_LOCK = 1, RELEASES_LOCK = 2, TAKES_AND_RELEASES = 3 };

/* What this code and its callees may do, as a set of enum lock_effect. */
unsigned code_lock_effects(struct Dwfl_Module *, uint64_t start, uint64_t end);

/* symbols.c: single look-ups, by libdw. Without libdw they find nothing. */

/* A cache of open files. Start it zeroed. */
struct symbols {
	struct symbol_file *files;
	size_t count;
};

/* Whether the file at the module's path is still the one that was loaded. */
bool symbols_match_file(const struct report_module *, const char *path);
/*
 * Fills in the site's function, file and line, where known, from its module and offset. Returns
 * whether that function is a wrapper.
 */
bool symbols_describe_code(struct symbols *, struct site_record *);
/* The symbol that contains the address, ignoring inlined functions; or NULL. It is never freed. */
const char *symbols_name(struct symbols *, const char *path, uint64_t address, uint64_t *offset);
void symbols_free(struct symbols *);

/* symbolizer.c: call sites. Each address is looked up once, however many processes have it. */

enum file_match { FILE_UNCHECKED, FILE_SAME, FILE_CHANGED };

struct symbolizer {
	const struct profile_report *report;
	const struct report_module **modules; /* sorted by process, the newest first */
	size_t module_count;
	struct symbols symbols;
	enum file_match *matches; /* by module number */
	/* Their code gets no names. symbolizer_close() doesn't free these. */
	struct strings changed_files;
	struct numbering frame_numbers, site_numbers, function_numbers;
	struct stack_frame *frames;
	struct site_record *sites; /* without figures */
	size_t *site_of_function;
	size_t frame_count, site_count, function_count;
};

/* "server+0x1234", or only the address if the path is NULL. */
const char *address_in_words(const char *path, uint64_t address);
struct symbolizer symbolizer_open(const struct profile_report *);
/*
 * Returns the index in `sites` of the entry's call site, which is its first frame that isn't a
 * wrapper. Calls on one source line are one site. An entry whose stack was captured at a release
 * joins an earlier site in the same function.
 */
size_t symbolizer_site(struct symbolizer *, const struct report_entry *);
/* Appends the entry's stack, outermost function first, separated by semicolons. */
void symbolizer_fold(struct symbolizer *, const struct report_entry *, struct text *);
/* The result is never freed. */
const char *symbolizer_lock_name(struct symbolizer *, const struct report_entry *);
void symbolizer_close(struct symbolizer *);

#endif
