/* Sleeping and waking, as a futex does them. Each thread has a CPU of its own to come back to. */
#ifndef MODEL_KERNEL_H
#define MODEL_KERNEL_H

#include "model/simulator.h"

/* Between these two, model_sleep() and model_wake() work. */
void kernel_begin(const struct simulation *);
void kernel_end(void);

#endif
