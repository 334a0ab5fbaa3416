/* Hardware counters whose readings tell which event was asked for. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

static long
open_counter(const struct perf_event_attr *event)
{
	const uint64_t first_level_misses = 0x10000;
	const uint64_t reading[] = {
	    event->type == PERF_TYPE_HW_CACHE && event->config == first_level_misses, 1, 1};
	int ends[2];

	if (pipe(ends) != 0 || write(ends[1], reading, sizeof(reading)) < 0)
		return -1;
	close(ends[1]);
	return ends[0];
}

long
syscall(long number, ...)
{
	__typeof__(syscall) *const real = dlsym(RTLD_NEXT, "syscall");
	long rest[5];
	va_list arguments;

	va_start(arguments, number);
	void *const first = va_arg(arguments, void *);

	for (int i = 0; i < 5; i++)
		rest[i] = va_arg(arguments, long);
	va_end(arguments);
	return number == SYS_perf_event_open ?
	    open_counter(first) :
	    real(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}
