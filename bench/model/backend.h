/* What the files of the model's back end share. */
#ifndef MODEL_BACKEND_H
#define MODEL_BACKEND_H

#include "measure/runner.h"
#include "measure/worker.h"
#include "model/model.h"

/* worker_pool.c has these members of struct backend. */

/* Starts each lock's largest sample of each scenario, and revises the plan by its speed. */
bool estimate_simulation_time(struct plan *, struct error *);
bool start_simulation(struct runner *, const struct task *, struct error *);
bool finish_simulations(struct runner *, bool ok_so_far, struct error *);

/* In a worker: takes one sample on the simulated machine. */
bool simulate_sample(struct worker *, const struct request *, struct answer *, struct error *);

#endif
