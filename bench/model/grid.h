/* The fields of a CSV file of numbers, before anything is made of them. */
#ifndef MODEL_GRID_H
#define MODEL_GRID_H

#include <stdint.h>
#include <stdio.h>

#include "base/text.h"

struct grid_field {
	const char *text; /* without quotes */
	float number;     /* 0 if it is empty, and NAN if it is no number */
};

struct grid_row {
	struct grid_field *fields;
	uint32_t count;
	size_t line;
};

struct grid {
	struct grid_row *rows;
	uint32_t count;
	struct strings lines;
};

/* Takes over the stream. Free the grid even after a failure. */
bool grid_read(struct grid *, FILE *, const char *path, uint32_t most_cpus, struct error *);
void grid_free(struct grid *);

#endif
