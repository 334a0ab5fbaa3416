/* The table of verdicts, and the sentences around it. */
#ifndef REPORT_VERDICTS_H
#define REPORT_VERDICTS_H

#include "analysis/comparison.h"
#include "report/table.h"

/* The table of `ab` and `compare`. As text it fits 72 columns. */
struct table verdict_table(const struct comparison *, enum format);

/* What the figures can't show. With CSV or JSON, these go to standard error. */
void add_caveats(struct strings *, const struct comparison *);

/* changes.c: the words for one change. */

extern const char *const VERDICT_NAMES[VERDICT_COUNT], *const CLOCK_NAMES[CLOCK_COUNT];

/* "mcs", or "ticket vs mcs". */
const char *change_subject(const struct change *);
/* Its whole name, for CSV and JSON. */
const char *change_name(const struct change *);
/* For people: the heading over it, which may be NULL, and its name under that. */
const char *change_section(const struct comparison *, const struct change *);
const char *change_label(const struct comparison *, const struct change *);
/* Why it can have no verdict; or NULL. */
const char *change_reason(const struct change *);
/* "after is faster, but its fairness is ..."; or NULL. */
const char *change_drawback(const struct change *);
/* A value with its unit; or NULL, to leave it to its column. */
const char *change_value(const struct change *, double);

#endif
