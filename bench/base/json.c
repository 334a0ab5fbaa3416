#include "base/json.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/files.h"
#include "base/text.h"

json_t *
json_text(const char *text)
{
	if (text == NULL)
		return json_null();
	char *const valid = string_as_utf8(text);
	json_t *const string = json_string(valid);

	free(valid);
	return string;
}

json_t *
json_texts(const struct strings *strings)
{
	json_t *const array = json_array();

	for (size_t i = 0; i < strings->count; i++)
		json_array_append_new(array, json_text(strings->items[i]));
	return array;
}

void
json_put_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, json_text(text));
}

void
json_put_owned_text(json_t *object, const char *key, char *text)
{
	json_put_text(object, key, text);
	free(text);
}

void
json_put_count(json_t *object, const char *key, uint64_t count)
{
	json_object_set_new(object, key, json_integer((json_int_t)count));
}

void
json_put_number(json_t *object, const char *key, double number)
{
	json_object_set_new(object, key, isfinite(number) ? json_real(number) : json_null());
}

const char *
json_text_or(const json_t *object, const char *key, const char *fallback)
{
	const char *const text = json_string_value(json_object_get(object, key));

	return text != NULL ? text : fallback;
}

double
json_number_or(const json_t *object, const char *key, double fallback)
{
	const json_t *const value = json_object_get(object, key);

	return json_is_number(value) ? json_number_value(value) : fallback;
}

uint64_t
json_count(const json_t *object, const char *key)
{
	const json_int_t count = json_integer_value(json_object_get(object, key));

	return count > 0 ? (uint64_t)count : 0;
}

bool
json_flag(const json_t *object, const char *key)
{
	const json_t *const value = json_object_get(object, key);

	return json_is_true(value);
}

char *
json_in_words(const json_t *value)
{
	if (json_is_string(value))
		return string_copy(json_string_value(value));
	if (json_is_number(value))
		return string_format("%g", json_number_value(value));
	return json_is_boolean(value) ? string_copy(json_is_true(value) ? "yes" : "no") : NULL;
}

size_t
json_intern(json_t *table, const char *key)
{
	const json_t *const known = json_object_get(table, key);
	const size_t next = json_object_size(table);

	if (known != NULL)
		return (size_t)json_integer_value(known);
	json_object_set_new_nocheck(table, key, json_integer((json_int_t)next));
	return next;
}

bool
json_write_line(int fd, const json_t *value)
{
	char *const line = allocated(json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(6)));
	const size_t length = strlen(line);

	line[length] = '\n';
	const bool written = write_all(fd, line, length + 1);
	free(line);
	return written;
}
