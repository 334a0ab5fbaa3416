/* A command that runs until it is stopped, and serves a load meanwhile. */
#ifndef EXEC_SERVER_H
#define EXEC_SERVER_H

#include "exec/launch.h"

/* Runs the script until it succeeds, or the server ends. `failure` gets why it gave up, or NULL. */
bool server_await(const struct running *, const char *ready, uint64_t timeout_ns,
    const char **failure, struct error *);
/* Its processes' user and system time so far, to the kernel's tick. */
struct ending server_times(const struct running *);
/* Asks it to end, and soon makes it. */
struct ending server_stop(struct launch, struct running *);

#endif
