#ifndef CLI_EXEC_OPTIONS_H
#define CLI_EXEC_OPTIONS_H

#include "cli/options.h"
#include "cli/view.h"
#include "exec/study.h"

/* Fills in all but the callback, and makes each lock's library. */
bool study_parse(struct study *, const struct arguments *, const struct view *, struct error *);

#endif
