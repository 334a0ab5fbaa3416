/* What goes into a unit: its headers, and the user's --cflags and --libs. */
#ifndef COMPILE_SOURCES_H
#define COMPILE_SOURCES_H

#include "compile/catalogue.h"
#include "compile/recipe.h"
#include "samples/run.h"
#include "samples/variant.h"

/* inputs.c */

enum { LARGEST_HEADER_MIB = 1, LARGEST_INPUT_MIB = 1024 };

/* The user's flags, and the path and hash of each file of theirs that was read. */
struct compile_inputs {
	struct strings cflags, libs;
	struct source_record *files;
	size_t file_count;
	bool has_own_header; /* the user has given a header, so --libs is written to the folder */
};

/* The hash in hexadecimal, as sha256sum prints it. The caller frees it. */
char *sha256_hex(const char *bytes, size_t length);
/* Reads a file, and records its hash the first time. NULL on an error. */
char *compile_inputs_read(
    struct compile_inputs *, const char *path, size_t most_mib, struct error *);
/* Records the file if the compiler takes it for a system header only because of --cflags. */
bool compile_inputs_record_system_file(struct compile_inputs *, const char *path, struct error *);
/* Writes the words of --libs where the recipe reads them, unless that is done already. */
bool compile_inputs_write_libs(struct compile_inputs *, struct folder *, struct error *);
void compile_inputs_describe(const struct compile_inputs *, struct run_record *);

/* expansion.c */

/* The name by which a C++ header offers a type with lock() and unlock(). */
#define LOCKABLE_TYPE "lb_lock"

/* What the preprocessor's output tells of a header. */
struct expansion {
	char *digest;                       /* of its code, without file names and line numbers */
	struct strings files, system_files; /* that it included */
	/* The prefix of each lock that it defines, or else of those in its nearest includes. */
	struct strings locks;
	bool is_lockable; /* that lock is a LOCKABLE_TYPE, and not a set of functions */
};

struct expansion expansion_read(const char *text);
void expansion_free(struct expansion *);

/* sources.c */

/* A lock or a workload, shipped or the user's. Its strings last until exit. */
struct header {
	enum role role;
	const char *name; /* as typed */
	struct variant variant;
	const char *word;   /* stands for it in the names of files */
	const char *file;   /* within the folder */
	const char *text;   /* as it was first read; NULL for a shipped header */
	const char *symbol; /* the prefix of a lock's names */
	char *macro;        /* the prefix of its macros */
	const char *digest; /* of its preprocessed code; NULL for a shipped one with no macro set */
	struct strings flags; /* for the compiler, to make the templates include it */
	/* Each FILE:LINE where the user's code tests for a CPU architecture. */
	struct strings architecture_tests;
	bool is_lockable; /* it is a C++ type, and not a set of functions */
};

/* Zero it to start. */
struct sources {
	struct compile_inputs compile_inputs;
	struct header *headers;
	size_t header_count;
	struct strings notes; /* for the user */
};

/* Finds a header, and copies it out. A user's file is read only once, however often it is used. */
bool sources_header(struct sources *, struct folder *, enum role, const char *name, struct header *,
    struct error *);
void sources_free(struct sources *);

#endif
