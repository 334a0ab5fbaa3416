/* What exec and ab --commands do: run commands in rounds, and show the outcome. */
#ifndef CLI_STUDYING_H
#define CLI_STUDYING_H

#include "cli/command.h"

enum outcome carry_out_study(const struct arguments *, const struct view *, struct error *);

#endif
