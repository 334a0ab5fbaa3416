/* Stalls only in the build that stands for a regression. */
#ifndef STEADY_STALLS
#define STEADY_STALLS 0
#endif

#define STALLS STEADY_STALLS
#define STALLING(part) lb_steady##part
#include "tests/benchmarks/stalling_ticket.h"
