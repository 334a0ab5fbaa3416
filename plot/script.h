/* Writes the data that goes before a gnuplot script. */
#ifndef PLOT_SCRIPT_H
#define PLOT_SCRIPT_H

#include "base/text.h"

/* Zeroed, it is empty. */
struct script {
	struct text variables;
	struct text points; /* the data block $points */
	struct script_array *arrays;
	size_t array_count;
};

/* Each sets a variable; or, if the name ends in [], adds to an array. Text stays text. */
void script_text(struct script *, const char *name, const char *value);
void script_number(struct script *, const char *name, double value);
size_t script_length(struct script *, const char *array);
/* The whole program, with page.gp and the file, such as "plot/scaling.gp". It lasts until exit. */
const char *script_finish(struct script *, const char *path);

#endif
