/* locks/support/ for one thread. It counts hints, and jumps out at the first open-ended wait. */
#ifndef TESTS_COUNTING_BACKEND_H
#define TESTS_COUNTING_BACKEND_H

#include <setjmp.h>

#include "support/atomics.h"
#include "support/process_wide.h"

static struct {
	uint32_t hints_a_ms;
	uint64_t hints, askings;
	jmp_buf at_first_wait;
} counting;

#define lb_patience(count) (count##U)
#define lb_hints_a_ms() (counting.askings++, counting.hints_a_ms)
#define lb_hints(count) ((void)(counting.hints += (count)))
#define lb_hint() lb_hints(1)
#define lb_wait(address, seen) longjmp(counting.at_first_wait, 1)
#define lb_sleep_while(word, value) lb_wait(word, value)
#define lb_wake_one(word) ((void)(word))

#endif
