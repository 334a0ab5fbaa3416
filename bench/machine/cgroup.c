#include "machine/cgroup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

/* The `index`-th number in a file, or 0. */
static double
number_in(const char *folder, const char *name, int index)
{
	char *const path = string_format("%s/%s", folder, name);
	char *const contents = read_small_file(path);
	char *at = contents;
	double number = 0;

	for (int i = 0; at != NULL && i <= index; i++)
		number = strtod(at, &at);
	free(contents);
	free(path);
	return number;
}

static double
quota_in(const char *folder)
{
	/* No limit reads "max" in version 2, and -1 in version 1. */
	if (number_in(folder, "cpu.max", 0) > 0)
		return number_in(folder, "cpu.max", 0) / number_in(folder, "cpu.max", 1);
	if (number_in(folder, "cpu.cfs_quota_us", 0) > 0)
		return number_in(folder, "cpu.cfs_quota_us", 0) /
		    number_in(folder, "cpu.cfs_period_us", 0);
	return INFINITY;
}

/* Takes a line of /proc/self/cgroup, "id:controllers:path". */
static double
quota_of_membership(const char *root, char *line)
{
	char *const controllers = strchr(line, ':');
	char *const group = controllers != NULL ? strchr(controllers + 1, ':') : NULL;
	double quota = INFINITY;

	if (group == NULL)
		return quota;
	*group = '\0';
	struct strings names = strings_split(controllers + 1, ',');
	const bool limits_cpu = strings_contain(&names, "cpu") || strings_contain(&names, "");

	strings_free(&names);
	for (char *end = strchr(group + 1, '\0'); limits_cpu && end != NULL;
	     end = strrchr(group + 1, '/')) {
		*end = '\0';
		char *const folder =
		    string_format("%s/sys/fs/cgroup/%s%s", root, controllers + 1, group + 1);

		quota = fmin(quota, quota_in(folder));
		free(folder);
	}
	return quota;
}

double
cgroup_cpu_quota(const char *root)
{
	char *const path = string_format("%s/proc/self/cgroup", root);
	char *const contents = read_small_file(path);
	struct strings lines = strings_split(contents != NULL ? contents : "", '\n');
	double quota = INFINITY;

	for (size_t i = 0; i < lines.count; i++)
		quota = fmin(quota, quota_of_membership(root, lines.items[i]));
	strings_free(&lines);
	free(contents);
	free(path);
	return quota;
}
