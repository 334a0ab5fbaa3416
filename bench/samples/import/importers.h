/* A reader for each of other tools' formats. */
#ifndef SAMPLES_IMPORT_IMPORTERS_H
#define SAMPLES_IMPORT_IMPORTERS_H

#include "base/lines.h"
#include "samples/import/dataset.h"

bool import_json(struct dataset *, const struct json_t *document, struct error *);
/* These read to the end of the stream. The first says whether any line held a time. */
bool import_times(struct dataset *, struct lines *, bool *recognised, struct error *);
bool import_numbers(struct dataset *, struct lines *, struct error *);

#endif
