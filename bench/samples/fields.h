/* Checked access to a record's fields. The first fault is kept, so check `ok` once, at the end. */
#ifndef SAMPLES_FIELDS_H
#define SAMPLES_FIELDS_H

#include "base/error.h"
#include "base/json.h"

struct fields {
	const json_t *record;
	struct error *error;
	bool ok;
};

/* Unless `holds`, records the fault: "<key>" must be <expectation>. */
void field_expect(struct fields *, bool holds, const char *key, const char *expectation);

/* These must be there. */
const char *field_text(struct fields *, const char *key);
int64_t field_count(struct fields *, const char *key, int64_t most);

/* These may be absent or null. No number may be negative. */
const char *field_text_or(struct fields *, const char *key, const char *fallback);
int64_t field_count_or(struct fields *, const char *key, int64_t most, int64_t fallback);
double field_number_or(struct fields *, const char *key, double fallback);
bool field_flag_or(struct fields *, const char *key, bool fallback);

#endif
