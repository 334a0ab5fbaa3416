#include "worker/instrument_kind.h"

const char *const INSTRUMENT_NAMES[] = {"none", "counters", "profile", "latency", "witness"};
