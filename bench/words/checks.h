/* What `check` says below its table. */
#ifndef WORDS_CHECKS_H
#define WORDS_CHECKS_H

#include "driver/checks.h"

struct checked_lock {
	const char *name;
	struct check_results results;
};

/* Adds paragraphs: the order checker's findings, and what was and wasn't checked. */
void describe_checks(struct strings *, const struct checked_lock *, size_t count,
    uint32_t cpu_count, bool is_emulated);
bool lock_failed(const struct check_results *);
bool lock_is_partly_checked(const struct check_results *);

#endif
