/* --metric: finds the figure that a program prints, by a regular expression. */
#ifndef EXEC_METRIC_H
#define EXEC_METRIC_H

#include <regex.h>

#include "base/error.h"

struct metric_pattern {
	const char *pattern; /* NULL if there is none */
	regex_t compiled;
};

/* Start it zeroed. */
struct metric_match {
	bool is_found;
	bool is_cut; /* the pattern matched only part of a number */
	char text[64];
};

bool metric_compile(struct metric_pattern *, const char *pattern, struct error *);
/* Overwrites the match with the last one in the file, if there is any. */
void metric_search(const struct metric_pattern *, int fd, struct metric_match *);
/* Returns NULL on success, or else the reason, such as "printed nothing that...". */
const char *match_value(const struct metric_match *, double *value);
/* The place of the figure's last printed digit: 0.01 for "2.50", and 100 for "1.2e3". */
double match_step(const struct metric_match *);
void metric_free(struct metric_pattern *);

#endif
