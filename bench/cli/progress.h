/* A bar with the time left on a terminal, and plain lines elsewhere. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

struct progress {
	uint32_t rounds, tenths_shown;
	double expected_s;
	uint64_t start_ns, drawn_ns;
	bool on_terminal;
};

struct progress progress_begin(uint32_t rounds, double expected_s);
void progress_update(struct progress *, uint32_t round, double share_of_round);
void progress_end(const struct progress *);

#endif
