#define STALLS 1
#define STALLING(part) lb_slowed##part
#include "tests/benchmarks/stalling_ticket.h"
