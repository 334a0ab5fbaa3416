/* Which command, test or section of one side is which of the other. */
#ifndef ANALYSIS_PARTNERS_H
#define ANALYSIS_PARTNERS_H

#include "samples/import/dataset.h"

/* For each measure before, its partner after or NULL. The caller frees the array. */
const struct measure **partners_find(const struct dataset[2], bool *by_order);

#endif
