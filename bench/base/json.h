/* Small additions to Jansson. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

/* A string, even from bytes that aren't UTF-8; null for NULL. */
json_t *json_text(const char *);
json_t *json_texts(const struct strings *);
/* Sets the key to a string that it then frees. */
void json_put_owned_text(json_t *object, const char *key, char *text);
void json_put_text(json_t *object, const char *key, const char *text);
void json_put_count(json_t *object, const char *key, uint64_t count);
/* Sets null for a number that isn't finite. */
void json_put_number(json_t *object, const char *key, double number);

const char *json_text_or(const json_t *object, const char *key, const char *fallback);
double json_number_or(const json_t *object, const char *key, double fallback);
/* 0 unless the key holds a whole number that is not negative. */
uint64_t json_count(const json_t *object, const char *key);
bool json_flag(const json_t *object, const char *key);

/* A string, number or truth value as people read it; NULL for anything else. */
char *json_in_words(const json_t *);

/* Uses an object as a hash table that numbers keys 0, 1, 2... in the order first seen. */
size_t json_intern(json_t *table, const char *key);

/* Writes the value and a newline with one system call where it can. False with errno set. */
bool json_write_line(int fd, const json_t *);

#endif
