/* Names for the files that commands write. */
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "cli/options.h"

/* What -o names, or NULL if that exists; or else a new name, from `origin` and `suffix`. */
const char *output_path(const struct arguments *, const char *origin, const char *suffix,
    const char *extension, struct error *);
/* The path with this extension, in place of `old_extension` if it has that. */
const char *path_beside(const char *path, const char *old_extension, const char *extension);
bool may_write(const char *path, const struct arguments *, struct error *);

#endif
