/*
 * All that a lock may ask of the machine: atomics, waiting and memory.
 *
 * A checker or a simulator runs the same lock source by defining LB_SUPPORT_BACKEND as the name
 * of a header with its own versions of these.
 */
#ifndef LB_SUPPORT_SUPPORT_H
#define LB_SUPPORT_SUPPORT_H

#include <errno.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cache_line.h"
#include "traits.h"

/* Moves the contended path out of the way of the uncontended one. */
#define lb_unlikely(condition) __builtin_expect(!!(condition), 0)
#define lb_likely(condition) __builtin_expect(!!(condition), 1)

#define LB_SLOW_PATH static __attribute__((noinline, unused))

#ifdef LB_SUPPORT_BACKEND
#include LB_SUPPORT_BACKEND
#else
#include "atomics.h"
#include "cpu_count.h"
#include "memory.h"
#include "process_wide.h"
#include "sleeping.h"
#include "waiting.h"
#endif

#endif
