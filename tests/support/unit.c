#include "tests/support/unit.h"

#include "base/files.h"

void
check_near(double actual, double expected, double tolerance, const char *file, int line)
{
	if (!(fabs(actual - expected) <= tolerance))
		fail_msg("%s:%d: %.12g is not within %g of %.12g", file, line, actual, tolerance,
		    expected);
}

void
check_contains(const char *text, const char *part, const char *file, int line)
{
	if (strstr(text, part) == NULL)
		fail_msg("%s:%d: \"%s\" does not contain \"%s\"", file, line, text, part);
}

double
random_uniform(struct random *random)
{
	return ((double)(random_next(random) >> 11) + 0.5) * 0x1p-53;
}

double
random_normal(struct random *random)
{
	const double radius = sqrt(-2 * log(random_uniform(random)));

	return radius * cos(2 * M_PI * random_uniform(random));
}

char *
test_data_path(const char *name)
{
	const char *const folder = getenv("LOCKBENCH_TEST_DATA");

	if (folder == NULL)
		skip();
	return string_format("%s/%s", folder, name);
}

static char *scratch_path;

static void
remove_scratch_file(void)
{
	unlink(scratch_path);
}

const char *
scratch_file(const char *bytes, size_t length)
{
	static int fd = -1;

	if (fd < 0) {
		scratch_path = string_format("%s/lockbench-test.XXXXXX", temporary_directory());
		fd = mkstemp(scratch_path);
		atexit(remove_scratch_file);
	}
	assert_int_equal(pwrite(fd, bytes, length, 0), length);
	assert_int_equal(ftruncate(fd, (off_t)length), 0);
	return scratch_path;
}
