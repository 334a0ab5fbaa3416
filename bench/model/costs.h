/* The values of the model's free parameters, for each family of CPUs. */
#ifndef MODEL_COSTS_H
#define MODEL_COSTS_H

#include "samples/run.h"

/* "name=value ...": other values, for the fit or to see whether an answer hangs on one. */
#define COSTS_VARIABLE "LOCKBENCH_MODEL_COSTS"
#define GENERAL_COSTS "general"

/* They head COSTS_RECORD, and can be set by name. */
enum { COST_COUNT = 7 };
enum { MOST_COST_NS = 1000000, WHAT_IF_COUNT = 4 };

struct strings costs_families(void);
/* By its maker alone, which is enough once the hint and the atomic are measured. */
const char *costs_family_like(const char *cpu_name);
bool costs_of_family(struct costs *, const char *family, struct error *);
const char *cost_name(size_t cost);
bool cost_parse(const char *text, double *ns, struct error *);
/* A cost that is given counts as known, which narrows the band. */
void costs_set(struct costs *, size_t cost, double ns);
bool costs_apply_variable(struct costs *, struct error *);
/*
 * Costs that might as well be the true ones. Over the WHAT_IF_COUNT of them, each doubt goes up
 * twice and down twice, independently of the others. Latencies are to be multiplied by `stretch`.
 */
struct costs costs_what_if(const struct costs *, size_t what_if, double *stretch);

#endif
