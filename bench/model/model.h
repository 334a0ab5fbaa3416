/*
 * The many-core model, as cli/ sees it: the machines that it can simulate, their costs and latency
 * matrices, and the measuring of those on this machine. simulator.h runs threads on a machine.
 * Machines and matrices are kept until exit.
 */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include <stdio.h>

#include "base/text.h"
#include "measure/backend.h"
#include "measure/host/topology.h"
#include "samples/run.h"

/* matrix.c: one-way latencies between CPUs, in the CSV of nviennot/core-to-core-latency. */

enum { LARGEST_MATRIX = 2048, MOST_LATENCY_NS = 100000 };
/* Only the threads of one core are nearer to each other than this. */
enum { NEAREST_CORE_NS = 15 };

struct matrix {
	uint32_t size;
	float *ns;        /* symmetric, with 0 on the diagonal */
	const char *note; /* tells of a choice that was made in reading it; or NULL */
};

struct matrix matrix_new(uint32_t size);
/* Reads either triangle, or both, which are averaged. Headings are optional. Closes the stream. */
bool matrix_read(struct matrix *, FILE *, const char *path, struct error *);
/* Writes the lower triangle. */
char *matrix_as_csv(const struct matrix *);

static inline float *
matrix_at(const struct matrix *matrix, uint32_t row, uint32_t column)
{
	return &matrix->ns[(size_t)row * matrix->size + column];
}

/* costs.c: the model's free parameters, for each family of CPUs. */

/* Overrides costs with "name=value ...", for the fit, or to see if an answer depends on one. */
#define COSTS_VARIABLE "LOCKBENCH_MODEL_COSTS"
#define GENERAL_COSTS "general"

/* The costs that can be set by name, in the order of costs_set(). */
#define COST_NAMES \
	"atomic_ns", "hint_ns", "directory_ns", "keep_ns", "syscall_ns", "wake_ns", "resume_ns"
enum { COST_COUNT = 7, MOST_COST_NS = 1000000, WHAT_IF_COUNT = 4 };

struct strings costs_families(void);
/* Goes by the CPU's maker alone, which is enough once the hint and the atomic are measured. */
const char *costs_family_like(const char *cpu_name);
bool costs_of_family(struct costs *, const char *family, struct error *);
bool cost_parse(const char *text, double *ns, struct error *);
/*
 * A cost that the user gives counts as known, which narrows the error band. Changing a fitted cost,
 * or any cost just to see what happens, means that the quoted errors no longer apply.
 */
void costs_set(struct costs *, size_t cost, double ns, bool is_what_if);
bool costs_apply_variable(struct costs *, struct error *);
/*
 * Other costs that are just as plausible, for the error band. Over the WHAT_IF_COUNT sets, each
 * uncertain cost is high twice and low twice, independently of the others.
 */
struct costs costs_what_if(const struct costs *, size_t what_if, double *latency_scale);

/* machine.c: a machine's CPUs, and the time that a cache line takes between any two. */

/* What two CPUs share. A cluster is the cores around one last-level cache. */
enum level { SAME_CORE, SAME_CLUSTER, SAME_PACKAGE, SAME_MACHINE, LEVEL_COUNT };

struct model_machine {
	const char *name, *source, *caveat; /* the last two may be NULL */
	struct cpu *cpus;                   /* by number */
	uint32_t cpu_count;
	double level_ns[LEVEL_COUNT]; /* used if there is no matrix */
	struct matrix matrix;
	uint64_t fstat_ns;
	struct costs costs;
};

enum { USUAL_FSTAT_NS = 500 };

/* The shipped machines, in alphabetical order. */
struct strings model_machine_names(void);
/* Takes one of those names, or the path of a machine file. */
bool model_machine_load(struct model_machine *, const char *name, struct error *);
/* Reads a machine file, and closes the stream. */
bool model_machine_read(struct model_machine *, FILE *, const char *path, struct error *);
bool model_machine_load_matrix(struct model_machine *, const char *path, struct error *);
double model_latency_ns(const struct model_machine *, uint32_t from, uint32_t to);
struct topology model_topology(const struct model_machine *);
struct machine_facts model_facts(const struct model_machine *);

/* infer_topology.c */

/* Finds the cores, clusters and packages in the matrix. */
void model_machine_of_matrix(struct model_machine *, struct matrix, const char *name);
/* Overrides the number of packages that was found. */
bool model_machine_set_packages(struct model_machine *, uint32_t packages, struct error *);

/* backend.c: sweeps on the model. */

/* The back end that takes a sweep's samples on this machine. */
struct backend model_backend(const struct model_machine *);
/* Refuses a sweep, once it is compiled, unless the model can run all of it. */
bool model_check_sweep(struct sweep *, struct error *);

/* calibrate.c: measuring this machine. */

enum { PING_PONG_PASSES = 5 };
struct progress;

struct host_latencies {
	const struct topology *topology;
	void (*on_progress)(struct progress *, uint32_t pass, double share);
	struct progress *progress;
	/* The results. The rows are the allowed CPUs, in order of their numbers. */
	struct matrix matrix;
	size_t unsteady_pairs; /* whose passes disagreed */
};

bool host_latencies_measure(struct host_latencies *, struct error *);
/* Adds the costs as lines of a machine file. Threads must be able to pin to 2 CPUs. */
bool host_costs_measure(struct text *, const struct topology *, double hint_ns, struct error *);

#endif
