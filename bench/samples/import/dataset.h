/* Saved data of any format that we know, as one side of a comparison. */
#ifndef SAMPLES_IMPORT_DATASET_H
#define SAMPLES_IMPORT_DATASET_H

#include "samples/results.h"
#include "stats/estimate.h"

/* One thing that another tool measured, with a value for each run. */
struct measure {
	char *name;
	const char *unit; /* "s", or empty if unknown */
	bool lower_is_better;
	double resolution; /* the step in which values were printed, or 0 */
	double *values;
	size_t count;
	struct moments cold;
};

/* Zeroed, it is empty. It holds either our own runs or another tool's measures. */
struct dataset {
	const char *name;   /* as the user gave it */
	const char *format; /* in words */
	struct results *runs;
	size_t run_count;
	struct measure *measures;
	size_t measure_count;
	struct numbering measure_numbers;
	bool names_vary; /* measures are named by commands, which may differ between sides */
	struct strings warnings;
};

const struct measure *dataset_find(const struct dataset *, const char *name);
void dataset_free(struct dataset *);

/* For importers. False if the dataset already holds another format. */
bool dataset_claim(struct dataset *, const char *format, struct error *);
/* Finds or adds a measure. The pointer lasts until the next call. */
struct measure *dataset_measure(struct dataset *, const char *name, const char *unit);
/* The line without mail quoting. */
char *unquoted(char *line);

#endif
