/* Where a program's waiting went, from one profile to another. */
#ifndef ANALYSIS_SHIFTS_H
#define ANALYSIS_SHIFTS_H

#include "samples/program_run.h"

struct shift {
	const struct site_record *site;  /* as it is after, unless it is gone */
	double wait_ns[2], caused_ns[2]; /* by side; NAN if a profile had too many sites to say */
};

/* The sites at which there was any waiting, those with most first. The caller frees them. */
struct shift *find_shifts(
    const struct mutexes_record *before, const struct mutexes_record *after, size_t *count);
/* The change in the waiting that it caused. */
double shift_ns(const struct shift *);

#endif
