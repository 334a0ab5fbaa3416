/* Each lock's colour and marker, the same in every plot. */
#ifndef PLOT_STYLE_H
#define PLOT_STYLE_H

#include "base/text.h"

/* Sets lock_count, and the arrays lock_name, lock_colour and lock_marker. */
void style_describe_locks(struct text *program, const struct strings *locks);

#endif
