#include "exec/atlas.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/files.h"
#include "base/order.h"
#include "exec/wrappers.h"

/* What is costly to find is found when it is first wanted. */
struct frame {
	struct site_record site;
	bool is_described, is_wrapper;
	const char *symbol;
};

static int
by_process(const void *left, const void *right)
{
	const struct report_module *const a = *(const struct report_module *const *)left,
					  *const b = *(const struct report_module *const *)right;

	return a->process != b->process ? ORDER(a->process, b->process) : ORDER(b, a);
}

struct atlas
atlas_open(const struct profile_report *report)
{
	const size_t count = MIN(report->module_count, MOST_REPORT_MODULES - 1U);
	const struct report_module **const modules = new_array(const struct report_module *, count);

	for (size_t i = 0; i < count; i++)
		modules[i] = &report->modules[i + 1];
	qsort((void *)modules, count, sizeof(const struct report_module *), by_process);
	return (struct atlas){.report = report, .modules = modules, .module_count = count};
}

/* The file that holds the address, which becomes the file's own; or NULL. */
static const struct report_module *
locate(const struct atlas *atlas, uint32_t process, uint64_t *address)
{
	size_t at = 0;

	for (size_t end = atlas->module_count; at < end;) {
		const size_t middle = (at + end) / 2;

		if (atlas->modules[middle]->process < process)
			at = middle + 1;
		else
			end = middle;
	}
	for (; at < atlas->module_count && atlas->modules[at]->process == process; at++) {
		if (atlas->modules[at]->start <= *address && *address < atlas->modules[at]->end) {
			*address -= atlas->modules[at]->bias;
			return atlas->modules[at];
		}
	}
	return NULL;
}

static const char *
path_of(const struct report_module *module)
{
	return module != NULL ? string_kept("%.*s", (int)sizeof(module->path), module->path) : NULL;
}

static const char *
address_in_words(const char *path, uint64_t address)
{
	return string_kept("%s%s0x%" PRIx64, path != NULL ? path_last_part(path) : "",
	    path != NULL ? "+" : "", address);
}

/* It may move when the next is found. */
static struct frame *
frame_at(struct atlas *atlas, uint32_t process, uint64_t return_address)
{
	/* That itself may belong to the next line. */
	uint64_t offset = return_address - 1;
	const struct report_module *const module = locate(atlas, process, &offset);
	const size_t number = numbering_add(&atlas->frame_numbers, "%" PRIx64 "%.*s", offset,
	    (int)sizeof(module->path), module != NULL ? module->path : "");

	if (number == atlas->frame_count)
		append(atlas->frames, atlas->frame_count)->site =
		    (struct site_record){.module = path_of(module), .offset = offset, .line = NAN};
	return &atlas->frames[number];
}

static struct frame
described_frame(struct atlas *atlas, uint32_t process, uint64_t return_address)
{
	struct frame *const frame = frame_at(atlas, process, return_address);

	if (!frame->is_described && frame->site.module != NULL) {
		symbols_describe_code(&atlas->symbols, &frame->site);
		frame->is_wrapper = is_wrapper(frame->site.function);
	}
	frame->is_described = true;
	return *frame;
}

static struct report_stack
stack_of(const struct atlas *atlas, const struct report_entry *entry)
{
	const uint32_t number = entry->key.stack;
	const struct report_stack *const stack =
	    &atlas->report->stacks[number % MOST_REPORT_STACKS];

	return number != 0 && stack->depth <= MOST_FRAMES ?
	    *stack :
	    (struct report_stack){.depth = 1, .frames = {entry->key.site}};
}

/* What starts a thread tells less than the function that it calls, whatever that is named. */
static bool
starts_threads(const struct site_record *site)
{
	const char *const name = path_last_part(string_or(site->module, ""));

	return string_starts_with(name, "libc.so") || string_starts_with(name, "libstdc++.so");
}

static struct site_record
telling_frame(struct atlas *atlas, const struct report_entry *entry)
{
	struct frame frame = described_frame(atlas, entry->process, entry->key.site);
	struct site_record site = frame.site;

	if (!frame.is_wrapper)
		return site;
	const struct report_stack stack = stack_of(atlas, entry);

	for (uint32_t i = 0; frame.is_wrapper && i < stack.depth; i++) {
		frame = described_frame(atlas, entry->process, stack.frames[i]);
		if (!frame.is_wrapper && !starts_threads(&frame.site)) {
			frame.site.wrapper = site.function;
			return frame.site;
		}
	}
	return site;
}

size_t
atlas_site(struct atlas *atlas, const struct report_entry *entry)
{
	static const char *const accesses[ACCESS_COUNT] = {NULL, "read", "write"};
	struct site_record site = telling_frame(atlas, entry);
	const unsigned access = entry->access % ACCESS_COUNT;
	const char *const module = string_or(site.module, "");
	const size_t function = site.wrapper == NULL || site.function == NULL ?
	    SIZE_MAX :
	    numbering_add(&atlas->function_numbers, "%u%s\n%s", access, module, site.function);

	if (function < atlas->function_count && entry->acquisitions == 0)
		return atlas->site_of_function[function];
	const size_t number = numbering_add(&atlas->site_numbers, "%u%s\n%s\n%s\n%.0f", access,
	    module, string_or(site.function, ""), string_or(site.file, ""),
	    site.file != NULL ? site.line : (double)site.offset);

	site.access = accesses[access];
	if (number == atlas->site_count)
		*append(atlas->sites, atlas->site_count) = site;
	if (function == atlas->function_count)
		*append(atlas->site_of_function, atlas->function_count) = number;
	return number;
}

static const char *
symbol_of(struct atlas *atlas, struct frame *frame)
{
	const struct site_record *const site = &frame->site;
	char *const name = site->module != NULL ?
	    keep(symbols_name_code(&atlas->symbols, site->module, site->offset)) :
	    NULL;
	char *const plain = keep(
	    string_printable(name != NULL ? name : address_in_words(site->module, site->offset)));

	for (char *at = plain; (at = strchr(at, ';')) != NULL;)
		*at = ':';
	return plain;
}

void
atlas_fold(struct atlas *atlas, const struct report_entry *entry, struct text *line)
{
	const struct report_stack stack = stack_of(atlas, entry);

	for (uint32_t i = stack.depth; i-- > 0;) {
		struct frame *const frame = frame_at(atlas, entry->process, stack.frames[i]);

		if (frame->symbol == NULL)
			frame->symbol = symbol_of(atlas, frame);
		text_add_item(line, ";", "%s", frame->symbol);
	}
}

const char *
atlas_lock_name(struct atlas *atlas, const struct report_entry *entry)
{
	uint64_t address = entry->key.mutex;
	const char *const path = path_of(locate(atlas, entry->process, &address));
	char *const name = path != NULL ? symbols_name_data(&atlas->symbols, path, address) : NULL;

	return name != NULL ? keep(name) : address_in_words(path, address);
}

void
atlas_close(struct atlas *atlas)
{
	symbols_free(&atlas->symbols);
	numbering_free(&atlas->frame_numbers);
	numbering_free(&atlas->site_numbers);
	numbering_free(&atlas->function_numbers);
	free((void *)atlas->modules);
	free(atlas->frames);
	free(atlas->sites);
	free(atlas->site_of_function);
}
