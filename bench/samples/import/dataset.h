/* Saved data of any format that we know, as one side of a comparison. */
#ifndef SAMPLES_IMPORT_DATASET_H
#define SAMPLES_IMPORT_DATASET_H

#include "analysis/statistics.h"
#include "samples/results.h"

struct run_value {
	double value;
	size_t file;                       /* its number on its side */
	const struct logged_value *logged; /* NULL if it is from JSON */
};

/* One thing that another tool measured, with a value for each run. */
struct measure {
	const char *name;    /* the next two together */
	const char *subject; /* a command, a benchmark or a section; empty if there is none */
	const char *label; /* in a section: "real", "user", "system", "value" or a test; or NULL */
	const char *parameters; /* hyperfine's, or NULL */
	const char *place;      /* "FILE:LINE" of a section's heading, or NULL */
	const char *unit;       /* "s", or empty if unknown */
	bool lower_is_better;
	double resolution; /* the step in which values were printed, or 0 */
	struct run_value *runs;
	size_t count;
	struct moments cold;
	const struct measure *partner; /* on the other side, or NULL; set by datasets_pair() */
};

/* Zeroed, it is empty. It holds either our own runs or another tool's measures. */
struct dataset {
	const char *name;   /* as the user gave it */
	const char *format; /* in words */
	struct results *runs;
	struct text_log *logs; /* text files, which datasets_pair() turns into measures */
	struct measure *measures;
	size_t run_count, log_count, measure_count, file_count;
	struct numbering measure_numbers;
	struct numbering seen; /* the inode and the contents of each file */
	bool names_vary; /* subjects are commands or headings, which may differ between sides */
	bool paired_by_order; /* some of its sections, since their headings differ */
	struct strings warnings;
};

/* A file is read whole, since a pipe can be read only once, and its format takes several tries. */
struct file_bytes {
	const char *path; /* it must outlive the dataset */
	char *bytes;      /* with a NUL after them; reading may change them */
	size_t size;
};

/* Reads a file, a folder, or a comma-separated list of those. */
bool dataset_load(struct dataset *, const char *source, struct error *);
/* Reads one file, whose format is told from its content. */
bool dataset_read(struct dataset *, struct file_bytes, struct error *);
/*
 * Finds the sections, and each measure's partner. Call it once, when both sides have been read.
 * If the second is empty, the first is divided into two sides.
 */
bool datasets_pair(struct dataset[2], struct error *);
void dataset_free(struct dataset *);

#endif
