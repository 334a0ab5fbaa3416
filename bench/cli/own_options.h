/* The options for the user's own headers, in every command that takes one. */
#ifndef CLI_OWN_OPTIONS_H
#define CLI_OWN_OPTIONS_H

#include "cli/options.h"
#include "units/workshop.h"

/* Before any header is taken in. `defines` lasts. */
bool own_options_parse(
    struct workshop *, const struct arguments *, struct pairs *defines, struct error *);
/* Once all have been: tells what the user should know of them, and refuses an option that none
 * used. */
bool own_options_finish(struct workshop *, const struct arguments *, struct error *);

#endif
