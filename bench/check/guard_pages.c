/* Places locks and contexts between read-only pages, and catches the stores to those pages. */
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "check/stress.h"
#include "measure/host/system.h"
#include "workloads/support/padding.h"
#include "workloads/support/pool.h"

enum { JUNK = 0xa5 };
/* Systems differ in which of these a store to a read-only page raises. */
static const int SIGNALS[] = {SIGSEGV, SIGBUS};

/* One mapping has a slot for each lock and each context. A slot has a guard at each end. */
static struct guard_pages {
	const struct lock_type *type;
	enum guarded_side side;
	char *mapping, *slots;
	size_t mapping_bytes, guard_bytes, slot_bytes, lock_count;
	struct sigaction old_actions[COUNT_OF(SIGNALS)];
} pages;
_Atomic(const char *) guard_pages_failure;

/* Notes the store, and then allows it, so that the test can end as usual. */
static void
on_fault(int number, siginfo_t *info, void *context)
{
	const size_t slot = ((uintptr_t)info->si_addr - (uintptr_t)pages.slots) / pages.slot_bytes;
	/* A misaligned access would fault for ever. The first time, it may be a page after all. */
	const bool is_misaligned =
	    number == SIGBUS && info->si_code == BUS_ADRALN && guard_pages_failure != NULL;

	(void)context;
	if (slot < pages.mapping_bytes / pages.slot_bytes && !is_misaligned &&
	    mprotect(pages.slots + slot * pages.slot_bytes, pages.slot_bytes,
		PROT_READ | PROT_WRITE) == 0) {
		guard_pages_failure =
		    padding_failure(slot < pages.lock_count ? PADDING_OF_LOCK : PADDING_OF_CONTEXT);
		return;
	}
	signal(number, SIG_DFL);
	raise(number);
}

void
guard_pages_begin(
    const struct lock_type *type, size_t locks, size_t contexts, enum guarded_side side)
{
	const size_t alignment = MAX(type->alignment, type->ctx_alignment);
	const size_t guard_bytes = MAX(system_page_bytes(), alignment);
	const size_t room = MAX(type->size, type->ctx_size) + ISOLATION_BYTES;
	const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};

	pages = (struct guard_pages){.type = type,
	    .side = side,
	    .guard_bytes = guard_bytes,
	    .slot_bytes = roundup(room, guard_bytes) + 2 * guard_bytes,
	    .lock_count = locks};
	pages.mapping_bytes = (locks + contexts) * pages.slot_bytes + guard_bytes;
	char *const mapping =
	    mmap(NULL, pages.mapping_bytes, PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0);

	pages.mapping = allocated(mapping != MAP_FAILED ? mapping : NULL);
	pages.slots = mapping + -(uintptr_t)mapping % guard_bytes;
	guard_pages_failure = NULL;
	for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
		sigaction(SIGNALS[i], &action, &pages.old_actions[i]);
}

void *
guard_pages_slot(size_t index)
{
	const bool is_lock = index < pages.lock_count, is_before = pages.side == GUARD_BEFORE;
	const size_t size = is_lock ? pages.type->size : pages.type->ctx_size;
	const size_t room = roundup(size + ISOLATION_BYTES, pages.guard_bytes);
	char *const start = pages.slots + index * pages.slot_bytes + pages.guard_bytes;

	(void)allocated(mprotect(start, room, PROT_READ | PROT_WRITE) == 0 ? start : NULL);
	padding_guard(is_before ? start + size : start, room - size,
	    is_lock ? PADDING_OF_LOCK : PADDING_OF_CONTEXT);
	return memset(is_before ? start : start + room - size, is_lock ? JUNK : 0, size);
}

void
guard_pages_end(void)
{
	for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
		sigaction(SIGNALS[i], &pages.old_actions[i], NULL);
	munmap(pages.mapping, pages.mapping_bytes);
}
