/*
 * Records where the executable and its libraries are mapped, so that lockbench can turn addresses
 * into names afterwards.
 */
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "exec/preload/fingerprint.h"
#include "exec/preload/internal.h"
#include "exec/preload/unwind.h"

/* The head of this process's list of modules in the report. */
static _Atomic uint32_t newest;
/* These are found at the start, before the program can have forbidden the system calls. */
static char program_path[sizeof(((struct report_module *)NULL)->path)];
static struct timespec process_start;

void
modules_init(void)
{
	newest = 0;
	/* The child of a fork has the files that its parent loaded. */
	if (process_start.tv_sec != 0)
		return;
	clock_gettime(CLOCK_REALTIME, &process_start);
	if (readlink("/proc/self/exe", program_path, sizeof(program_path) - 1) < 0)
		program_path[0] = '\0';
}

/*
 * Prefers _dl_find_object(). dladdr1() takes the dynamic loader's lock, whose holder may be waiting
 * for the mutex that we hold.
 */
static const struct link_map *
find_module(uintptr_t address, uint64_t *start, uint64_t *end)
{
	void *const pointer = (void *)address; /* NOLINT(performance-no-int-to-ptr) */
#ifdef DLFO_STRUCT_HAS_EH_DBASE
	struct dl_find_object found;

	if (_dl_find_object(pointer, &found) != 0)
		return NULL;
	*start = (uintptr_t)found.dlfo_map_start;
	*end = (uintptr_t)found.dlfo_map_end;
	return found.dlfo_link_map;
#else
	struct link_map *map;
	Dl_info found;

	if (dladdr1(pointer, &found, (void **)&map, RTLD_DL_LINKMAP) == 0)
		return NULL;
	*start = (uintptr_t)found.dli_fbase;
	*end = address + 1;
	return map;
#endif
}

bool
modules_contain(uintptr_t address)
{
	uint64_t start, end;

	return find_module(address, &start, &end) != NULL;
}

/* A library's ELF header is at its base. */
static struct fingerprint
loaded_fingerprint(const struct link_map *map)
{
	/* NOLINTBEGIN(performance-no-int-to-ptr) */
	const Elf64_Ehdr *const header = (const Elf64_Ehdr *)map->l_addr;
	struct elf_image image = {
	    (const Elf64_Phdr *)getauxval(AT_PHDR), getauxval(AT_PHNUM), map->l_addr, 0};
	uintptr_t page = UINTPTR_MAX;

	if (map->l_name[0] != '\0') {
		if (!is_readable(map->l_addr, &page) ||
		    memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
		    header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > SMALLEST_PAGE)
			return (struct fingerprint){0};
		image.segments = (const Elf64_Phdr *)(map->l_addr + header->e_phoff);
		image.segment_count = header->e_phnum;
	}
	/* NOLINTEND(performance-no-int-to-ptr) */
	return fingerprint_of(&image);
}

static void
set_path(struct report_module *module, const char *name)
{
	const size_t room = sizeof(module->path) - 1;

	if (name[0] == '\0')
		name = program_path;
	else if (name[0] != '/' && getcwd(module->path, room) != NULL)
		module->path[strlen(module->path)] = '/';
	const size_t used = strlen(module->path);

	snprintf(module->path + used, sizeof(module->path) - used, "%s", name);
}

void
modules_record(uintptr_t address)
{
	struct profile_report *const report = profile_report();
	uint64_t start, end;

	for (uint32_t number = newest; number != 0; number = report->modules[number].next)
		if (report->modules[number].start <= address &&
		    address < report->modules[number].end)
			return;
	const struct link_map *const map = find_module(address, &start, &end);
	const uint32_t number =
	    map != NULL ? allocate_index(&report->module_count, MOST_REPORT_MODULES) : 0;
	const int saved_errno = errno;

	if (number == 0)
		return;
	struct report_module *const module = &report->modules[number];

	*module = (struct report_module){start, end, map->l_addr, this_process.number, newest,
	    .fingerprint = loaded_fingerprint(map), .process_start = process_start};
	set_path(module, map->l_name);
	errno = saved_errno;
	while (!atomic_compare_exchange_weak(&newest, &module->next, number))
		continue;
}

/*
 * Keeps an unloaded library's addresses reserved, or the next library to be mapped there would be
 * mistaken for it.
 */
EXPORTED int
dlclose(void *handle)
{
	struct profile_report *const report = profile_report();
	const int status = libc()->dlclose(handle), saved_errno = errno;

	for (uint32_t number = newest; number != 0; number = report->modules[number].next) {
		struct report_module *const module = &report->modules[number];
		void *const start = (void *)module->start; /* NOLINT(performance-no-int-to-ptr) */

		if (!module->is_unloaded)
			module->is_unloaded =
			    mmap(start, module->end - module->start, PROT_NONE,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE,
				-1, 0) != MAP_FAILED;
	}
	errno = saved_errno;
	return status;
}
