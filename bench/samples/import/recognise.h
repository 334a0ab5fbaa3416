/* Tells a file's format from its content. */
#ifndef SAMPLES_IMPORT_RECOGNISE_H
#define SAMPLES_IMPORT_RECOGNISE_H

#include "samples/import/dataset.h"

/* The stream must be seekable, and is closed. */
bool dataset_read(struct dataset *, FILE *, const char *path, struct error *);

#endif
