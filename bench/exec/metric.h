/* The figure that a program prints of itself. */
#ifndef EXEC_METRIC_H
#define EXEC_METRIC_H

#include <regex.h>

#include "base/error.h"

struct metric {
	const char *pattern; /* NULL if there is none */
	bool lower_is_better;
	regex_t compiled;
};

/* Zeroed, nothing has matched. */
struct match {
	bool is_found;
	bool is_cut; /* it is only a part of a number */
	char text[64];
};

bool metric_compile(struct metric *, const char *pattern, struct error *);
/* Replaces the match with the file's last, if it has one. */
void metric_search(const struct metric *, int fd, struct match *);
/* Returns why there is no figure, as in "printed nothing that..."; or NULL. */
const char *match_value(const struct match *, double *value);
void metric_free(struct metric *);

#endif
