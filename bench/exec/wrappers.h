#ifndef EXEC_WRAPPERS_H
#define EXEC_WRAPPERS_H

#include <stdbool.h>

/* Whether, by its name, a function takes or releases a lock for its callers. */
bool is_wrapper(const char *function);

#endif
