/* --from: the options that mimic a real program's hottest mutex. */
#ifndef CLI_FROM_OPTION_H
#define CLI_FROM_OPTION_H

#include "cli/options.h"
#include "driver/sweep.h"

/* Fills in the options that it stands for, and the sweep's origin. Without --from it does nothing.
 */
bool from_option_apply(struct sweep *, struct arguments *, struct error *);

#endif
