#ifndef CLI_SAY_H
#define CLI_SAY_H

#include "base/text.h"

/* One line on standard error, which users' text can't break. */
void say(const char *format, ...) PRINTF_LIKE(1);
/* Leaves the list empty. */
void say_each(const char *prefix, struct strings *lines);

#endif
