/* cmocka, and what the unit tests share. */
#ifndef TESTS_SUPPORT_UNIT_H
#define TESTS_SUPPORT_UNIT_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/random.h"
#include "base/text.h"

enum { SUITE_TIMEOUT_S = 300 };

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN_TESTS(tests) (alarm(SUITE_TIMEOUT_S), cmocka_run_group_tests(tests, NULL, NULL))

#define assert_near(actual, expected, tolerance) \
	check_near(actual, expected, tolerance, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

void check_near(double actual, double expected, double tolerance, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

double random_uniform(struct random *);
double random_normal(struct random *);
/* A file in $LOCKBENCH_TEST_DATA. Skips the test if that isn't set. */
char *test_data_path(const char *name);
/* Replaces the contents of this process's scratch file, and returns its path. */
const char *scratch_file(const char *bytes, size_t length);

#endif
