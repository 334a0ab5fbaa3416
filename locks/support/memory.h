/* Memory for a lock's slots and nodes. Define LB_ALLOCATE and LB_FREE to supply it yourself. */
#ifndef LB_SUPPORT_MEMORY_H
#define LB_SUPPORT_MEMORY_H

#include <stdlib.h>

#include "cache_line.h"

#ifndef LB_ALLOCATE
#define LB_ALLOCATE(bytes) aligned_alloc(LB_CACHE_LINE, bytes)
#define LB_FREE(memory) free(memory)
#endif

/* An uninitialised array of a type that is aligned to a cache line, or NULL. */
#define lb_new_array(type, count) ((type *)LB_ALLOCATE(sizeof(type) * (count)))
#define lb_delete_array(array) LB_FREE(array)

#endif
