/* How long the scheduler lets a busy thread run while another wants its CPU, at the longest. */
#ifndef MACHINE_TIME_SLICE_H
#define MACHINE_TIME_SLICE_H

#include "base/units.h"

#if defined(__linux__)
#define TIME_SLICE_NS (4 * NS_PER_MS) /* about 3 ms, ended by a tick of commonly 250 Hz */
#elif defined(__APPLE__)
#define TIME_SLICE_NS (10 * NS_PER_MS) /* XNU preempts 100 times a second */
#elif defined(__FreeBSD__)
#define TIME_SLICE_NS (94 * NS_PER_MS) /* ULE's, which shrinks to 16 ms as more threads wait */
#else
#define TIME_SLICE_NS (100 * NS_PER_MS) /* OpenBSD's round robin, and the longest that we know */
#endif

#endif
