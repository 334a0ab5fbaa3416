#ifndef WORKER_WORKER_H
#define WORKER_WORKER_H

/* Serves the driver as protocol.h says, then ends the process. */
_Noreturn void worker_main(void);

#endif
