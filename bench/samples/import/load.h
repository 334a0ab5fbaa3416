/* From what the user named to a dataset. */
#ifndef SAMPLES_IMPORT_LOAD_H
#define SAMPLES_IMPORT_LOAD_H

#include "samples/import/dataset.h"

/* `source` is a file, a folder, or a comma-separated list of those. */
bool dataset_load(struct dataset *, const char *source, struct error *);

#endif
