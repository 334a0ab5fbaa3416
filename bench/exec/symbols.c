/* Looks up addresses in ELF files and their debug information, with libdw. */
#include "exec/symbols.h"

#include "exec/exec.h"

static bool may_download;

void
symbols_allow_downloads(bool allowed)
{
	may_download = allowed;
}

#ifdef HAS_LIBDW
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "exec/preload/fingerprint.h"

/* A line of a results file has a maximum length, but a C++ name has none. */
enum { LONGEST_NAME = 300 };
/* A longer function does work of its own, even if it returns with a lock held. */
enum { LONGEST_WRAPPER_BYTES = 256 };

struct symbol_file {
	char *path;
	Dwfl *session;
	Dwfl_Module *module; /* NULL if the file can't be read */
};

/*
 * If no local file has the debug information, libdw sends the build id to the servers that this
 * variable names. Ubuntu and Fedora set it for every user. It is emptied only for the search, since
 * the command's next run inherits our environment.
 */
static int
find_debug_file(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr base,
    const char *file, const char *link, GElf_Word link_crc, char **found)
{
	static const char variable[] = "DEBUGINFOD_URLS";
	const char *const servers = may_download ? NULL : getenv(variable);
	char *const saved = servers != NULL ? string_copy(servers) : NULL;
	int fd = -1;

	if (saved == NULL || setenv(variable, "", 1) == 0)
		fd = dwfl_standard_find_debuginfo(
		    module, user_data, name, base, file, link, link_crc, found);
	if (saved != NULL)
		setenv(variable, saved, 1);
	free(saved);
	return fd;
}

static Dwfl_Module *
open_module(struct symbols *symbols, const char *path)
{
	static const Dwfl_Callbacks callbacks = {
	    .find_debuginfo = find_debug_file, .section_address = dwfl_offline_section_address};

	for (size_t i = 0; i < symbols->count; i++)
		if (string_equal(symbols->files[i].path, path))
			return symbols->files[i].module;
	struct symbol_file *const file = append(symbols->files, symbols->count);

	file->path = string_copy(path);
	file->session = allocated(dwfl_begin(&callbacks));
	file->module = dwfl_report_elf(file->session, path, path, -1, 0, true);
	dwfl_report_end(file->session, NULL, NULL);
	return file->module;
}

static uint64_t
file_fingerprint(int fd, size_t size)
{
	Elf64_Ehdr *const header = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	uint64_t hash = 0;

	if (header == MAP_FAILED)
		return 0;
	if (header->e_phoff <= size && header->e_phoff % sizeof(uint64_t) == 0 &&
	    header->e_phnum * sizeof(Elf64_Phdr) <= size - header->e_phoff) {
		const void *const segments = (const char *)header + header->e_phoff;
		const struct elf_image image = {segments, header->e_phnum, (uintptr_t)header, size};

		hash = fingerprint_of(&image).hash;
	}
	munmap(header, size);
	return hash;
}

static bool
changed_since(const struct stat *status, struct timespec time)
{
	return status->st_ctim.tv_sec != time.tv_sec ? status->st_ctim.tv_sec > time.tv_sec :
						       status->st_ctim.tv_nsec > time.tv_nsec;
}

/*
 * Two files without build ids can have the same code under different names. So such a file, and any
 * symbolic link to it, must also be unchanged since the process started.
 */
bool
symbols_match_file(const struct report_module *module, const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	const struct fingerprint loaded = module->fingerprint;
	struct stat file, link;

	if (fd < 0)
		return false;
	const bool matches = fstat(fd, &file) == 0 && lstat(path, &link) == 0 && loaded.hash != 0 &&
	    file_fingerprint(fd, (size_t)file.st_size) == loaded.hash &&
	    (loaded.is_build_id ||
		!(changed_since(&file, module->process_start) ||
		    changed_since(&link, module->process_start)));

	close(fd);
	return matches;
}

/* Loads libstdc++ on demand, since any system that runs C++ programs has it. */
static const char *
demangled(const char *name)
{
	void *const library =
	    string_starts_with(name, "_Z") ? dlopen("libstdc++.so.6", RTLD_LAZY) : NULL;
	char *(*const demangle)(const char *, char *, size_t *, int *) =
	    library != NULL ? dlsym(library, "__cxa_demangle") : NULL;
	char *const plain = demangle != NULL ? demangle(name, NULL, NULL, NULL) : NULL;

	return string_kept("%.*s", LONGEST_NAME, plain != NULL ? (char *)keep(plain) : name);
}

/*
 * Accepts only a symbol that contains the address: in a stripped file, the nearest may be another
 * function's.
 */
const char *
symbols_name(struct symbols *symbols, const char *path, uint64_t address, uint64_t *offset)
{
	Dwfl_Module *const module = open_module(symbols, path);
	GElf_Sym symbol;
	const char *const name = module != NULL ?
	    dwfl_module_addrinfo(module, address, offset, &symbol, NULL, NULL, NULL) :
	    NULL;

	return name != NULL && *offset < symbol.st_size ? demangled(name) : NULL;
}

static Dwarf_Word
number_of(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
	return number;
}

static bool
is_system_header(const char *file)
{
	return file != NULL &&
	    (strstr(file, "/usr/include/") != NULL || strstr(file, "/include/c++/") != NULL);
}

static const char *
kept_copy(const char *name)
{
	return name != NULL ? string_kept("%s", name) : NULL;
}

static bool
is_inlined_wrapper(Dwfl_Module *module, Dwarf_Die *function, Dwarf_Addr bias)
{
	Dwarf_Addr base, start, end, size = 0;
	unsigned effects = 0;

	if (is_wrapper(dwarf_diename(function)))
		return true;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
		size += end - start;
		if (size > LONGEST_WRAPPER_BYTES)
			return false;
		effects |= code_lock_effects(module, start + bias, end + bias);
	}
	return effects != TAKES_AND_RELEASES;
}

static bool
is_in_wrapper(Dwfl_Module *module, uint64_t address)
{
	GElf_Off offset;
	GElf_Sym symbol;

	return dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL) != NULL &&
	    offset < symbol.st_size && symbol.st_size <= LONGEST_WRAPPER_BYTES &&
	    code_lock_effects(module, address - offset, address - offset + symbol.st_size) !=
	    TAKES_AND_RELEASES;
}

/*
 * Code that was inlined from a wrapper or from a system header, such as std::mutex, is attributed
 * to its caller. Returns whether the site is in an inlined function all the same.
 */
static bool
describe_source(Dwfl_Module *module, Dwarf_Die *unit, Dwarf_Addr bias, struct site_record *site)
{
	const Dwarf_Addr address = site->offset - bias;
	Dwarf_Line *const row = dwarf_getsrc_die(unit, address);
	const char *file = row != NULL ? dwarf_linesrc(row, NULL, NULL) : NULL;
	Dwarf_Die *innermost = NULL, *scopes = NULL;
	Dwarf_Files *files;
	int line = 0;
	bool is_inlined = false;

	if (file == NULL || dwarf_lineno(row, &line) != 0 ||
	    dwarf_getsrcfiles(unit, &files, NULL) != 0)
		return false;
	const int depth = dwarf_getscopes(unit, address, &innermost) > 0 ?
	    dwarf_getscopes_die(innermost, &scopes) :
	    0;

	for (int i = 0; i < depth; i++) {
		if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
			continue;
		if (!is_system_header(file) && !is_inlined_wrapper(module, &scopes[i], bias)) {
			is_inlined = true;
			site->function = kept_copy(dwarf_diename(&scopes[i]));
			break;
		}
		file = dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
		line = (int)number_of(&scopes[i], DW_AT_call_line);
	}
	site->file = kept_copy(file);
	site->line = line;
	free(innermost);
	free(scopes);
	return is_inlined;
}

bool
symbols_describe_code(struct symbols *symbols, struct site_record *site)
{
	Dwfl_Module *const module = open_module(symbols, site->module);
	const uint64_t address = site->offset;
	Dwarf_Addr bias = 0;

	if (module == NULL)
		return false;
	site->function = symbols_name(symbols, site->module, address, &(uint64_t){0});
	/* Search every compilation unit, since clang writes no index of addresses. */
	for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, &bias)) != NULL;) {
		if (dwarf_haspc(unit, address - bias) <= 0)
			continue;
		if (describe_source(module, unit, bias, site))
			return false;
		break;
	}
	return is_wrapper(site->function) || is_in_wrapper(module, address);
}

void
symbols_free(struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->count; i++) {
		dwfl_end(symbols->files[i].session);
		free(symbols->files[i].path);
	}
	free(symbols->files);
}

#else

bool
symbols_match_file(const struct report_module *module, const char *path)
{
	(void)module, (void)path;
	return true;
}

bool
symbols_describe_code(struct symbols *symbols, struct site_record *site)
{
	(void)symbols, (void)site;
	return false;
}

const char *
symbols_name(struct symbols *symbols, const char *path, uint64_t address, uint64_t *offset)
{
	(void)symbols, (void)path, (void)address;
	*offset = 0;
	return NULL;
}

void
symbols_free(struct symbols *symbols)
{
	(void)symbols;
}

#endif
