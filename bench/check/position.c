/*
 * Where an access is in the lock's source. An access may be inside a wrapper such as
 * load_acquire(), so a position includes the callers, whether the compiler inlined them or not.
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>
#ifdef __GLIBC__
#include <execinfo.h>
#else
#define backtrace(frames, most) 0
#endif

#include "base/alloc.h"
#include "base/command.h"
#include "base/files.h"
#include "check/checker.h"

static struct known_code {
	uintptr_t code, offset;
	struct strings lines; /* PATH:LINE, and then that of each call that it was inlined at */
} * known;
static size_t known_count, loaded_count;

struct call *
call_enter(struct call *outer, uintptr_t code)
{
	static struct call outermost; /* the checker's own call of the lock */

	if (outer == NULL)
		return &outermost;
	for (struct call *call = outer->first_inner; call != NULL; call = call->next)
		if (call->code == code)
			return call;
	struct call *const call = new_array(struct call, 1);

	*call = (struct call){.code = code, .outer = outer, .next = outer->first_inner};
	outer->first_inner = call;
	return call;
}

struct strings
binutils_lines(
    const char *program, const char *flag, const char *option, const char *file, const char *input)
{
	char *const argv[] = {keep(string_copy(program)), keep(string_copy(flag)),
	    keep(string_copy(option)), keep(string_copy(file)), NULL};
	struct command_result result;
	struct error ignored;

	if (!command_run(argv, input, &result, &ignored))
		return (struct strings){0};
	return strings_split(result.output, '\n');
}

/* The lines of the C++ library and of lockbench would tell a user nothing. */
static bool
is_users_line(const char *line)
{
	const char *const colon = strrchr(line, ':');

	return colon != NULL && strtoul(colon + 1, NULL, 10) != 0 &&
	    strstr(line, "/include/c++/") == NULL &&
	    strstr(line, "/bench/compile/templates/") == NULL;
}

/* Looks up all the new addresses, which are in one unit. */
static void
load_lines(void)
{
	struct text offsets = {0};
	Dl_info unit;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	if (loaded_count == known_count || dladdr((void *)known[loaded_count].code, &unit) == 0) {
		loaded_count = known_count;
		return;
	}
	for (size_t i = loaded_count; i < known_count; i++) {
		/* Subtract 1 because it is a return address, which may belong to the next line. */
		known[i].offset = known[i].code - 1 - (uintptr_t)unit.dli_fbase;
		text_add(&offsets, "0x%" PRIxPTR "\n", known[i].offset);
	}
	struct strings lines =
	    binutils_lines("addr2line", "-ai", "-e", unit.dli_fname, text_keep(&offsets));
	struct known_code *entry = NULL;

	/* It prints each address, and then its lines. A remark may follow a line's number. */
	for (size_t i = 0; i < lines.count; i++) {
		char *const line = lines.items[i];

		if (string_starts_with(line, "0x") && loaded_count < known_count) {
			entry = &known[loaded_count++];
		} else if (entry != NULL && is_users_line(line)) {
			char *const number = strrchr(line, ':');

			number[strcspn(number, " ")] = '\0';
			strings_add(&entry->lines, "%s", line);
		}
	}
	loaded_count = known_count;
	strings_free(&lines);
}

static const struct known_code *
entry_of(uintptr_t code)
{
	each_item (const struct known_code, entry, known, known_count)
		if (entry->code == code)
			return entry;
	*append(known, known_count) = (struct known_code){.code = code};
	return &known[known_count - 1];
}

void
position_prefetch(uintptr_t code)
{
	(void)entry_of(code);
}

const char *
position_line(uintptr_t code)
{
	const struct known_code *const entry = entry_of(code);

	load_lines();
	return entry->lines.count > 0 ? entry->lines.items[0] :
					string_kept("0x%" PRIxPTR, entry->offset);
}

const char *
position_name(struct code_position at, const char *remark)
{
	const char *const first_line = position_line(at.code);
	struct strings names = {0};
	struct text text = {0};

	for (;; at = (struct code_position){at.call->code, at.call->outer}) {
		const struct known_code *const entry = entry_of(at.code);

		load_lines();
		for (size_t i = 0; i < entry->lines.count; i++)
			strings_add_once(&names, path_last_part(entry->lines.items[i]));
		if (at.call == NULL || at.call->outer == NULL)
			break;
	}
	text_add(&text, "%s%s", names.count > 0 ? names.items[0] : first_line, remark);
	for (size_t i = 1; i < names.count; i++)
		text_add(&text, "%s%s%s", i == 1 ? " (called from " : ", from ", names.items[i],
		    i + 1 == names.count ? ")" : "");
	strings_free(&names);
	return text_keep(&text);
}

uintptr_t
code_on_stack(uintptr_t last_code, bool is_trap)
{
	void *frames[32] = {0};
	const int count = backtrace(frames, COUNT_OF(frames));
	Dl_info unit, frame;

	if (dladdr((void *)last_code, &unit) == 0) /* NOLINT(performance-no-int-to-ptr) */
		return last_code;
	/* A trap's frame has the instruction's own address, and a code is one just past it. */
	for (int i = 0; i < count; i++)
		if (dladdr(frames[i], &frame) != 0 && frame.dli_fbase == unit.dli_fbase)
			return (uintptr_t)frames[i] + is_trap;
	return last_code;
}
