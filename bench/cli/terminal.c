/* Prints messages, and the progress of a run. */
#include "cli/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"

void
say(const char *format, ...)
{
	char line[2 * sizeof(((struct error *)NULL)->message)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	char *const printable = string_printable(line);

	fflush(stdout);
	fprintf(stderr, "lockbench: %s\n", printable);
	free(printable);
}

void
say_each(const char *prefix, struct strings *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		say("%s%s", prefix, lines->items[i]);
	strings_free(lines);
}

/* Each redraw wakes the terminal, perhaps on a CPU that is being measured. */
static const uint64_t REDRAW_NS = 500 * NS_PER_MS;
/* A log gets a line for each tenth of a run. Until the first tenth, it gets one this often. */
static const uint64_t LONGEST_SILENCE_NS = 15 * NS_PER_S;
static const char CLEAR_LINE[] = "\r\033[K";

struct progress
progress_begin(uint32_t rounds, double expected_s)
{
	return (struct progress){
	    .rounds = rounds,
	    .expected_s = expected_s,
	    .start_ns = clock_ns(),
	    .on_terminal =
		isatty(STDERR_FILENO) && !string_equal(string_or(getenv("TERM"), ""), "dumb"),
	};
}

/* The estimate starts from the plan's length, and soon follows the speed measured so far. */
static struct phrase
time_left(const struct progress *progress, double done, uint64_t now_ns)
{
	const double plan_weight = 0.02,
		     elapsed_s = (double)(now_ns - progress->start_ns) / NS_PER_S;

	return format_wait(
	    (1 - done) * (elapsed_s + plan_weight * progress->expected_s) / (done + plan_weight));
}

void
progress_update(struct progress *progress, uint32_t round, double share_of_round)
{
	static const char full[] = "##############################",
			  empty[] = "..............................";
	const double done = fmin((round + share_of_round) / progress->rounds, 1);
	const uint64_t now_ns = clock_ns();
	const int width = (int)sizeof(full) - 1, filled = (int)(done * width);

	if (progress->on_terminal && now_ns - progress->drawn_ns >= REDRAW_NS) {
		progress->drawn_ns = now_ns;
		fprintf(stderr, "%sround %" PRIu32 "/%" PRIu32 "  [%.*s%.*s] %3.0f%%  ETA %s",
		    CLEAR_LINE, round + 1, progress->rounds, filled, full, width - filled, empty,
		    100 * done, time_left(progress, done, now_ns).chars);
	} else if (!progress->on_terminal && now_ns - progress->start_ns >= REDRAW_NS &&
	    ((uint32_t)(10 * done) > progress->tenths_shown ||
		(progress->tenths_shown == 0 &&
		    now_ns - MAX(progress->start_ns, progress->drawn_ns) >= LONGEST_SILENCE_NS))) {
		progress->drawn_ns = now_ns;
		progress->tenths_shown = (uint32_t)(10 * done);
		fprintf(stderr, "round %" PRIu32 "/%" PRIu32 ", %.0f%% done, %s left\n", round + 1,
		    progress->rounds, 100 * done, time_left(progress, done, now_ns).chars);
	}
}

void
progress_end(const struct progress *progress)
{
	if (progress->on_terminal)
		fputs(CLEAR_LINE, stderr);
}
