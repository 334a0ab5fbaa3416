#include "samples/fields.h"

#include <math.h>

void
field_expect(struct fields *fields, bool holds, const char *key, const char *expectation)
{
	if (!holds && fields->ok)
		fields->ok =
		    fail_input(fields->error, "damaged: \"%s\" must be %s", key, expectation);
}

static const json_t *
present(const struct fields *fields, const char *key)
{
	const json_t *const value = json_object_get(fields->record, key);

	return json_is_null(value) ? NULL : value;
}

const char *
field_text_or(struct fields *fields, const char *key, const char *fallback)
{
	const json_t *const value = present(fields, key);

	field_expect(fields, value == NULL || json_is_string(value), key, "text");
	return json_is_string(value) ? json_string_value(value) : fallback;
}

const char *
field_text(struct fields *fields, const char *key)
{
	const char *const text = field_text_or(fields, key, "");

	field_expect(fields, text[0] != '\0', key, "present");
	return text;
}

double
field_number_or(struct fields *fields, const char *key, double fallback)
{
	const json_t *const value = present(fields, key);
	const bool valid = json_is_number(value) && json_number_value(value) >= 0;

	field_expect(fields, value == NULL || valid, key, "a number, 0 or more");
	return valid ? json_number_value(value) : fallback;
}

int64_t
field_count_or(struct fields *fields, const char *key, int64_t most, int64_t fallback)
{
	/* Past this a double skips whole numbers. No real count comes near it. */
	static const double largest = 0x1p53;
	const double number = field_number_or(fields, key, -1);
	const bool valid = number == floor(number) && number <= fmin((double)most, largest);

	field_expect(fields, valid, key, "a whole number within its limit");
	return valid && number >= 0 ? (int64_t)number : fallback;
}

int64_t
field_count(struct fields *fields, const char *key, int64_t most)
{
	field_expect(fields, present(fields, key) != NULL, key, "present");
	return field_count_or(fields, key, most, 0);
}

bool
field_flag_or(struct fields *fields, const char *key, bool fallback)
{
	const json_t *const value = present(fields, key);

	field_expect(fields, value == NULL || json_is_boolean(value), key, "true or false");
	return json_is_boolean(value) ? json_is_true(value) : fallback;
}
