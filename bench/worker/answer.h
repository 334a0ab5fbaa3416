/* What a finished job comes to, whether its threads were real or simulated. */
#ifndef WORKER_ANSWER_H
#define WORKER_ANSWER_H

#include "worker/job.h"

/* Fills in its counts and instruments, or the lock's failure. What those point to goes in the
 * arena. */
bool job_answer(const struct job *, bool drained, struct answer *, struct arena *, struct error *);

#endif
