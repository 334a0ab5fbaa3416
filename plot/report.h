#ifndef PLOT_REPORT_H
#define PLOT_REPORT_H

#include "analysis/summary.h"

/* One HTML page that needs no other file. */
bool report_write(const struct summary *runs, size_t run_count, const char *path, struct error *);

#endif
