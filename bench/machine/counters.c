#include "machine/counters.h"

#include <math.h>
#include <stdint.h>
#include <unistd.h>

#include "machine/system.h"

/* A musl toolchain may come without the kernel's headers. */
#if defined(ON_LINUX) && __has_include(<linux/perf_event.h>)
#define HAS_PERF_EVENTS
#include <linux/perf_event.h>
#include <sys/syscall.h>
#endif

struct counters
counters_start(void)
{
	struct counters counters = {{-1, -1, -1}};
#ifdef HAS_PERF_EVENTS
	static const uint64_t events[] = {
	    PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CACHE_MISSES};

	for (int i = 0; i < COUNTER_COUNT; i++) {
		struct perf_event_attr event = {
		    .type = PERF_TYPE_HARDWARE,
		    .size = sizeof(event),
		    .config = events[i],
		    .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		    .exclude_kernel = 1,
		    .exclude_hv = 1,
		};

		counters.files[i] =
		    (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	}
#endif
	return counters;
}

void
counters_stop(struct counters counters, double counts[COUNTER_COUNT])
{
	for (int i = 0; i < COUNTER_COUNT; i++) {
		struct {
			uint64_t count, enabled_ns, running_ns;
		} reading;

		counts[i] = NAN;
		if (counters.files[i] < 0)
			continue;
		if (read(counters.files[i], &reading, sizeof(reading)) == sizeof(reading) &&
		    reading.running_ns > 0 && reading.running_ns == reading.enabled_ns)
			counts[i] = (double)reading.count;
		close(counters.files[i]);
	}
}
