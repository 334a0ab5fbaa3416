/* Finds the call site, the stack and the lock's name for each entry of a profile. */
#include "exec/symbols.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/files.h"

/* The description and the symbol are slow to find, so each is looked up on first use. */
struct stack_frame {
	struct site_record site;
	bool is_described, is_wrapper;
	const char *symbol;
	uint64_t fingerprint; /* of its module */
	bool has_file;        /* its module is still on disk, so it can be given a name */
};

static int
by_process(const void *left, const void *right)
{
	const struct report_module *const a = *(const struct report_module *const *)left,
					  *const b = *(const struct report_module *const *)right;

	return a->process != b->process ? ORDER(a->process, b->process) : ORDER(b, a);
}

struct symbolizer
symbolizer_open(const struct profile_report *report)
{
	const size_t count = MIN(report->module_count, MOST_REPORT_MODULES - 1U);
	const struct report_module **const modules = new_array(const struct report_module *, count);

	for (size_t i = 0; i < count; i++)
		modules[i] = &report->modules[i + 1];
	qsort((void *)modules, count, sizeof(const struct report_module *), by_process);
	return (struct symbolizer){.report = report,
	    .modules = modules,
	    .module_count = count,
	    .matches = new_array(enum file_match, count + 1)};
}

/* Returns the module that contains the address, or NULL. Makes the address relative to it. */
static const struct report_module *
find_module(const struct symbolizer *symbolizer, uint32_t process, uint64_t *address)
{
	size_t at = 0;

	for (size_t end = symbolizer->module_count; at < end;) {
		const size_t middle = (at + end) / 2;

		if (symbolizer->modules[middle]->process < process)
			at = middle + 1;
		else
			end = middle;
	}
	for (; at < symbolizer->module_count && symbolizer->modules[at]->process == process; at++) {
		if (symbolizer->modules[at]->start <= *address &&
		    *address < symbolizer->modules[at]->end) {
			*address -= symbolizer->modules[at]->bias;
			return symbolizer->modules[at];
		}
	}
	return NULL;
}

static const char *
path_of(const struct report_module *module)
{
	return module != NULL ? string_kept("%.*s", (int)sizeof(module->path), module->path) : NULL;
}

static bool
has_file(struct symbolizer *symbolizer, const struct report_module *module)
{
	if (module == NULL)
		return false;
	enum file_match *const match = &symbolizer->matches[module - symbolizer->report->modules];

	if (*match == FILE_UNCHECKED) {
		const char *const path = path_of(module);

		*match = symbols_match_file(module, path) ? FILE_SAME : FILE_CHANGED;
		if (*match == FILE_CHANGED)
			strings_add_once(&symbolizer->changed_files, path_last_part(path));
	}
	return *match == FILE_SAME;
}

const char *
address_in_words(const char *path, uint64_t address)
{
	return string_kept("%s%s0x%" PRIx64, path != NULL ? path_last_part(path) : "",
	    path != NULL ? "+" : "", address);
}

/* The pointer is valid only until the next call. */
static struct stack_frame *
frame_at(struct symbolizer *symbolizer, uint32_t process, uint64_t return_address)
{
	/* The return address itself may belong to the next source line. */
	uint64_t offset = return_address - 1;
	const struct report_module *const module = find_module(symbolizer, process, &offset);
	const uint64_t fingerprint = module != NULL ? module->fingerprint.hash : 0;
	const bool is_on_disk = has_file(symbolizer, module);
	const size_t number = numbering_add(&symbolizer->frame_numbers,
	    "%" PRIx64 " %" PRIx64 " %d%.*s", offset, fingerprint, is_on_disk,
	    (int)sizeof(module->path), module != NULL ? module->path : "");

	if (number == symbolizer->frame_count)
		*append(symbolizer->frames, symbolizer->frame_count) = (struct stack_frame){
		    .site = {.module = path_of(module), .offset = offset, .line = NAN},
		    .fingerprint = fingerprint,
		    .has_file = is_on_disk};
	return &symbolizer->frames[number];
}

static struct stack_frame
described_frame(struct symbolizer *symbolizer, uint32_t process, uint64_t return_address)
{
	struct stack_frame *const frame = frame_at(symbolizer, process, return_address);

	if (!frame->is_described && frame->has_file)
		frame->is_wrapper = symbols_describe_code(&symbolizer->symbols, &frame->site);
	frame->is_described = true;
	return *frame;
}

static struct report_stack
stack_of(const struct symbolizer *symbolizer, const struct report_entry *entry)
{
	const uint32_t number = entry->key.stack;
	const struct report_stack *const stack =
	    &symbolizer->report->stacks[number % MOST_REPORT_STACKS];

	return number != 0 && stack->depth <= MOST_FRAMES ?
	    *stack :
	    (struct report_stack){.depth = 1, .frames = {entry->key.site}};
}

/*
 * The code that starts a thread is a worse site than the thread's own function, even if that is
 * named like a wrapper.
 */
static bool
starts_threads(const struct site_record *site)
{
	const char *const name = path_last_part(string_or(site->module, ""));

	return string_starts_with(name, "libc.so") || string_starts_with(name, "libstdc++.so");
}

static struct stack_frame
first_non_wrapper(struct symbolizer *symbolizer, const struct report_entry *entry)
{
	const struct stack_frame first =
	    described_frame(symbolizer, entry->process, entry->key.site);
	struct stack_frame frame = first;

	if (!frame.is_wrapper)
		return first;
	const struct report_stack stack = stack_of(symbolizer, entry);

	for (uint32_t i = 0; frame.is_wrapper && i < stack.depth; i++) {
		frame = described_frame(symbolizer, entry->process, stack.frames[i]);
		if (!frame.is_wrapper && !starts_threads(&frame.site)) {
			frame.site.wrapper = first.site.function;
			return frame;
		}
	}
	return first;
}

size_t
symbolizer_site(struct symbolizer *symbolizer, const struct report_entry *entry)
{
	static const char *const accesses[ACCESS_COUNT] = {NULL, "read", "write", "spin", "cond"};
	const struct stack_frame frame = first_non_wrapper(symbolizer, entry);
	struct site_record site = frame.site;
	const unsigned access = entry->access % ACCESS_COUNT;
	const char *const module = string_or(site.module, "");
	const size_t function = site.wrapper == NULL || site.function == NULL ?
	    SIZE_MAX :
	    numbering_add(&symbolizer->function_numbers, "%u%s\n%s", access, module, site.function);

	if (function < symbolizer->function_count && entry->acquisitions == 0)
		return symbolizer->site_of_function[function];
	const size_t number =
	    numbering_add(&symbolizer->site_numbers, "%u %" PRIx64 " %s\n%s\n%s\n%.0f", access,
		frame.fingerprint, module, string_or(site.function, ""), string_or(site.file, ""),
		site.file != NULL ? site.line : (double)site.offset);

	site.access = accesses[access];
	if (number == symbolizer->site_count)
		*append(symbolizer->sites, symbolizer->site_count) = site;
	if (function == symbolizer->function_count)
		*append(symbolizer->site_of_function, symbolizer->function_count) = number;
	return number;
}

static const char *
symbol_of(struct symbolizer *symbolizer, struct stack_frame *frame)
{
	const struct site_record *const site = &frame->site;
	const char *const name = frame->has_file ?
	    symbols_name(&symbolizer->symbols, site->module, site->offset, &(uint64_t){0}) :
	    NULL;
	char *const plain = keep(
	    string_printable(name != NULL ? name : address_in_words(site->module, site->offset)));

	for (char *at = plain; (at = strchr(at, ';')) != NULL;)
		*at = ':';
	return plain;
}

void
symbolizer_fold(struct symbolizer *symbolizer, const struct report_entry *entry, struct text *line)
{
	const struct report_stack stack = stack_of(symbolizer, entry);

	for (uint32_t i = stack.depth; i-- > 0;) {
		struct stack_frame *const frame =
		    frame_at(symbolizer, entry->process, stack.frames[i]);

		if (frame->symbol == NULL)
			frame->symbol = symbol_of(symbolizer, frame);
		text_add_item(line, ";", "%s", frame->symbol);
	}
}

const char *
symbolizer_lock_name(struct symbolizer *symbolizer, const struct report_entry *entry)
{
	uint64_t address = entry->key.mutex, offset = 0;
	const struct report_module *const module =
	    find_module(symbolizer, entry->process, &address);
	const char *const path = path_of(module);
	const char *const name = has_file(symbolizer, module) ?
	    symbols_name(&symbolizer->symbols, path, address, &offset) :
	    NULL;

	if (name == NULL)
		return address_in_words(path, address);
	return offset > 0 ? string_kept("%s+0x%" PRIx64, name, offset) : name;
}

void
symbolizer_close(struct symbolizer *symbolizer)
{
	symbols_free(&symbolizer->symbols);
	numbering_free(&symbolizer->frame_numbers);
	numbering_free(&symbolizer->site_numbers);
	numbering_free(&symbolizer->function_numbers);
	free((void *)symbolizer->modules);
	free(symbolizer->matches);
	free(symbolizer->frames);
	free(symbolizer->sites);
	free(symbolizer->site_of_function);
}
