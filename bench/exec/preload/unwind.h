/* Steps from a stack frame to its caller's, without ever reading memory that can't be read. */
#ifndef EXEC_PRELOAD_UNWIND_H
#define EXEC_PRELOAD_UNWIND_H

#include "exec/preload/platform.h"

/* No system has smaller pages. */
enum { SMALLEST_PAGE = 4096 };

struct frame {
	uintptr_t pc, sp, fp;
	uintptr_t pc_location;   /* where on the stack `pc` was found */
	uintptr_t readable_page; /* the latest page that was found to be readable */
};

/* The calling function's frame. That function must have made a call already. */
static inline __attribute__((always_inline)) struct frame
frame_here(void)
{
	struct frame frame = {0};

#ifdef __x86_64__
	__asm__ volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0"
			 : "=a"(frame.pc), "=c"(frame.sp), "=d"(frame.fp)
			 :
			 : "memory");
#else
	__asm__ volatile("mov %2, x29; mov %1, sp; adr %0, ."
			 : "=r"(frame.pc), "=r"(frame.sp), "=r"(frame.fp)
			 :
			 : "memory");
#endif
	frame.readable_page = frame.sp / SMALLEST_PAGE;
	return frame;
}

static inline uintptr_t
word_at(uintptr_t address)
{
	return *(const uintptr_t *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* Asks the kernel, unless the address is in *readable_page, which it updates. Keeps errno. */
bool is_readable(uintptr_t address, uintptr_t *readable_page);
/* Call this before a walk, to extend the known part of the thread's own stack down to `sp`. */
void own_stack_extend(uintptr_t sp);
/* The stack that the thread was started on stays mapped for as long as the thread lives. */
bool is_on_own_stack(uintptr_t address);
/* Returns false at the outermost frame, and wherever the caller is uncertain. */
bool frame_step(struct frame *);

#endif
