/*
 * Which of the lock's atomic accesses have run. objdump lists the unit's calls, and an access is a
 * call of a hook in a function that acquiring or releasing can reach. A wrapper such as
 * store_release() would hide its callers' paths, so each call of a wrapper is an access too.
 */
#include <dlfcn.h>
#include <string.h>

#include "base/alloc.h"
#include "check/checker.h"

/* A unit has less code than this, so the low bits of an address tell it from all others. */
enum { CODE_BYTES = 1 << 22, MOST_NAMED = 20 };

/* By address, the stage in which the call that returns there first ran; 0 if it never did. */
static uint8_t first_stage[CODE_BYTES];
static uint8_t stage = 1;

/* An instruction that calls another function, jumps to it or takes its address. */
struct reference {
	uintptr_t code; /* the address of the next instruction */
	uintptr_t target;
	const char *symbol;
	bool is_call;
};

static struct function {
	const char *name;
	uintptr_t start, end;
	enum use { UNUSED, FOR_SET_UP, FOR_LOCKING } use;
	struct reference *refs;
	size_t ref_count;
} * functions;
/* The accesses that acquiring and releasing can reach. */
static struct reference *accesses;
static size_t function_count, access_count;

bool
coverage_note(struct code_position at)
{
	bool is_new = false;

	for (;; at = (struct code_position){at.call->code, at.call->outer}) {
		uint8_t *const first = &first_stage[at.code % CODE_BYTES];

		if (*first == 0)
			*first = stage;
		is_new |= *first == stage;
		if (at.call == NULL || at.call->outer == NULL)
			return is_new;
	}
}

void
coverage_next_stage(void)
{
	stage++;
}

static bool
has_run(const struct reference *reference)
{
	return first_stage[reference->code % CODE_BYTES] != 0;
}

/* Reads a line such as "1130:	call   1050 <name+0x10>". arm64's adrp gives only a page. */
static void
read_instruction(struct function *function, uintptr_t address, const char *text, uintptr_t base)
{
	const char *const symbol = strstr(text, " <");
	const char *target = symbol;

	function->end = address;
	if (function->ref_count > 0 && function->refs[function->ref_count - 1].code == 0)
		function->refs[function->ref_count - 1].code = address;
	if (symbol == NULL || string_starts_with(text, "adrp"))
		return;
	while (target > text && strchr("0123456789abcdef", target[-1]) != NULL)
		target--;
	*append(function->refs, function->ref_count) =
	    (struct reference){.target = base + strtoull(target, NULL, 16),
		.symbol = string_kept("%.*s", (int)strcspn(symbol + 2, "+@>"), symbol + 2),
		.is_call = string_starts_with(text, "call") || string_starts_with(text, "bl\t")};
}

static void
read_functions(const char *file, uintptr_t base)
{
	struct strings lines = binutils_lines("objdump", "-d", "--no-show-raw-insn", file, "");

	for (size_t i = 0; i < lines.count; i++) {
		char *rest;
		const uintptr_t address = base + strtoull(lines.items[i], &rest, 16);

		if (string_starts_with(rest, " <") && strstr(rest, "@plt") == NULL)
			*append(functions, function_count) = (struct function){.start = address,
			    .name = string_kept("%.*s", (int)strcspn(rest + 2, ">"), rest + 2)};
		else if (string_starts_with(rest, ":\t") && function_count > 0)
			read_instruction(&functions[function_count - 1], address, rest + 2, base);
	}
	strings_free(&lines);
}

/* A call may go through the PLT, and then only its symbol tells the function. */
static struct function *
function_at(uintptr_t address, const char *symbol)
{
	each_item (struct function, function, functions, function_count)
		if (function->start <= address && address <= function->end)
			return function;
	each_item (struct function, function, functions, function_count)
		if (string_equal(function->name, symbol))
			return function;
	return NULL;
}

static void
mark_used(uintptr_t address, const char *symbol, enum use use) /* NOLINT(misc-no-recursion) */
{
	struct function *const function = function_at(address, symbol);

	if (function == NULL || function->use >= use)
		return;
	function->use = use;
	each_item (const struct reference, at, function->refs, function->ref_count)
		mark_used(at->target, at->symbol, use);
}

static void
mark_entry_points(const struct lock_type *type)
{
	const uintptr_t for_set_up[] = {(uintptr_t)type->init, (uintptr_t)type->ctx_init,
	    (uintptr_t)type->destroy, (uintptr_t)type->ctx_destroy};
	const uintptr_t for_locking[] = {(uintptr_t)type->acquire, (uintptr_t)type->release,
	    (uintptr_t)type->try_acquire, (uintptr_t)type->read_begin, (uintptr_t)type->read_retry};

	for (size_t i = 0; i < COUNT_OF(for_set_up); i++)
		mark_used(for_set_up[i], "", FOR_SET_UP);
	/* The last two are for readers. */
	for (size_t i = 0; i < (type->reading == READS_EXCLUSIVELY ? 3 : 5); i++)
		mark_used(for_locking[i], "", FOR_LOCKING);
	each_item (
	    const struct optional_member, member, type->optional_members, OPTIONAL_MEMBER_COUNT)
		mark_used((uintptr_t)member->attempt, "", FOR_LOCKING);
	/* Any other function that has run was called through a pointer. */
	each_item (const struct function, function, functions, function_count)
		each_item (const struct reference, at, function->refs, function->ref_count)
			if (function->use == UNUSED && has_run(at))
				mark_used(function->start, "", FOR_LOCKING);
}

static bool
calls_hook(const struct reference *reference)
{
	return reference->is_call && string_starts_with(reference->symbol, "__tsan_atomic") &&
	    strstr(reference->symbol, "signal_fence") == NULL;
}

/* A wrapper has one access, or only fences, and calls nothing else but the sanitizer's hooks. */
static bool
calls_wrapper(const struct reference *call)
{
	const struct function *const function = function_at(call->target, call->symbol);
	size_t others = 0, fences = 0;

	if (function == NULL || !call->is_call)
		return false;
	each_item (const struct reference, at, function->refs, function->ref_count) {
		if (calls_hook(at) && strstr(at->symbol, "fence") != NULL)
			fences++;
		else if (calls_hook(at))
			others++;
		else if (at->is_call && !string_starts_with(at->symbol, "__tsan_") &&
		    !string_starts_with(at->symbol, "__sanitizer_"))
			return false;
	}
	return others == 1 || (others == 0 && fences > 0);
}

bool
coverage_load(const struct lock_type *type)
{
	Dl_info unit;

	if (dladdr(type, &unit) == 0)
		return false;
	read_functions(unit.dli_fname, (uintptr_t)unit.dli_fbase);
	mark_entry_points(type);
	each_item (const struct function, function, functions, function_count) {
		each_item (const struct reference, at, function->refs, function->ref_count) {
			if (function->use == FOR_LOCKING && (calls_hook(at) || calls_wrapper(at))) {
				*append(accesses, access_count) = *at;
				position_prefetch(at->code);
			}
		}
	}
	return function_at((uintptr_t)type->acquire, "") != NULL;
}

size_t
coverage_left(void)
{
	size_t count = 0;

	each_item (const struct reference, access, accesses, access_count)
		count += !has_run(access);
	return count;
}

/* The compiler may copy a line, as when it inlines. It has then run if any copy has. */
static bool
a_copy_has_run(const struct reference *access)
{
	each_item (const struct reference, other, accesses, access_count)
		if (has_run(other) && string_equal(other->symbol, access->symbol) &&
		    string_equal(position_line(other->code), position_line(access->code)))
			return true;
	return false;
}

const char *
coverage_never_ran(void)
{
	struct strings lines = {0};
	struct text list = {0};

	each_item (const struct reference, access, accesses, access_count)
		if (!a_copy_has_run(access))
			strings_add_once(
			    &lines, position_name((struct code_position){access->code, NULL}, ""));
	for (size_t i = 0; i < lines.count && i < MOST_NAMED; i++)
		text_add_item(&list, ", ", "%s", lines.items[i]);
	if (lines.count > MOST_NAMED)
		text_add(&list, " and %zu more", lines.count - MOST_NAMED);
	strings_free(&lines);
	return keep(list.chars);
}
