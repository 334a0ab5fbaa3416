/* Measures those of the model's costs that need no more than two CPUs. */
#ifndef WORKER_OWN_COSTS_H
#define WORKER_OWN_COSTS_H

#include "machine/topology.h"

/* As in struct costs. The kernel's are NAN on a system without futexes. */
struct own_costs {
	double atomic_ns, syscall_ns, wake_ns, resume_ns, fstat_ns;
};

/* The topology must have two CPUs that threads can be pinned to. */
bool own_costs_measure(struct own_costs *, const struct topology *, struct error *);

#endif
