/* What Linux's /sys says of cgroup limits, the hypervisor and isolated CPUs. */
#include "measure/host/system.h"

#include <hwloc.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/files.h"

/* The `index`-th number in a file, or 0. */
static double
number_in(const char *folder, const char *name, int index)
{
	char *at = keep(read_small_file("%s/%s", folder, name));
	double number = 0;

	for (int i = 0; at != NULL && i <= index; i++)
		number = strtod(at, &at);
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

static double
memory_limit_in(const char *folder)
{
	/* No limit reads "max" in version 2, and a huge number in version 1. */
	const double bytes =
	    fmax(number_in(folder, "memory.max", 0), number_in(folder, "memory.limit_in_bytes", 0));

	return bytes > 0 ? bytes : INFINITY;
}

/* The lowest limit on any of this process's cgroups, or on their ancestors. */
static double
tightest_limit(const char *root, const char *controller, double (*limit_in)(const char *folder))
{
	const char *const contents = keep(read_small_file("%s/proc/self/cgroup", root));
	const struct strings lines = strings_keep(strings_split(string_or(contents, ""), '\n'));
	double limit = INFINITY;

	/* A line is "id:controllers:path". In version 2 it names no controllers. */
	for (size_t i = 0; i < lines.count; i++) {
		char *const colon = strchr(lines.items[i], ':');
		char *const path = colon != NULL ? strchr(colon + 1, ':') : NULL;

		if (path == NULL)
			continue;
		const char *const controllers =
		    string_kept("%.*s", (int)(path - colon - 1), colon + 1);
		const struct strings names = strings_keep(strings_split(controllers, ','));

		if (controllers[0] != '\0' && !strings_contain(&names, controller))
			continue;
		for (char *end = strchr(path, '\0'); end != NULL; end = strrchr(path, '/')) {
			*end = '\0';
			limit = fmin(limit,
			    limit_in(
				string_kept("%s/sys/fs/cgroup/%s%s", root, controllers, path + 1)));
		}
	}
	return limit;
}

double
cgroup_cpu_quota(const char *root)
{
	return tightest_limit(root, "cpu", quota_in);
}

double
system_memory_bytes(void)
{
	return fmin(tightest_limit("", "memory", memory_limit_in),
	    (double)sysconf(_SC_PHYS_PAGES) * (double)system_page_bytes());
}

const char *
guest_hypervisor(const char *root)
{
	static const char *const files[] = {"product_name", "sys_vendor", "bios_vendor"};
	static const char *const signs[] = {"Amazon EC2", "QEMU", "KVM", "Virtual", "VMware",
	    "Google Compute Engine", "Parallels", "OpenStack", "Alibaba Cloud ECS", "Xen", "BHYVE"};

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		const char *const name =
		    string_or(keep(read_small_file("%s/sys/class/dmi/id/%s", root, files[i])), "");

		/* EC2's bare-metal hosts have its guests' vendor, but a type such as c7g.metal. */
		if (strstr(name, ".metal") != NULL)
			return "none";
		for (size_t j = 0; j < COUNT_OF(signs); j++)
			if (strstr(name, signs[j]) != NULL)
				return name;
	}
	return keep(read_small_file("%s/sys/hypervisor/type", root));
}

const char *
kernel_isolated_among(const char *cpu_list)
{
	const char *const isolated_list = keep(read_small_file("/sys/devices/system/cpu/isolated"));
	hwloc_bitmap_t isolated = allocated(hwloc_bitmap_alloc());
	hwloc_bitmap_t cpus = allocated(hwloc_bitmap_alloc());
	char *common = NULL;

	if (isolated_list != NULL && hwloc_bitmap_list_sscanf(isolated, isolated_list) == 0 &&
	    hwloc_bitmap_list_sscanf(cpus, cpu_list) == 0 &&
	    hwloc_bitmap_intersects(cpus, isolated)) {
		hwloc_bitmap_and(cpus, cpus, isolated);
		hwloc_bitmap_list_asprintf(&common, cpus);
	}
	hwloc_bitmap_free(cpus);
	hwloc_bitmap_free(isolated);
	return keep(common);
}
