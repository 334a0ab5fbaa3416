/* The heading that page.gp draws over any figure. */
#ifndef PLOT_PAGE_H
#define PLOT_PAGE_H

#include "analysis/summary.h"

/* What tells a run from the others in its figure; empty if it is alone. */
const char *page_run_name(const struct summary *runs, size_t run_count, size_t run);
/* Sets the title, and a subtitle for each run, with its machine. */
void page_describe(
    struct text *program, const char *title, const struct summary *runs, size_t run_count);

#endif
