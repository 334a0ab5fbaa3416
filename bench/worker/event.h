/* A wake-up call that is remembered until one thread waits for it. */
#ifndef WORKER_EVENT_H
#define WORKER_EVENT_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct event {
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	bool pending;
};

void event_init(struct event *);
void event_post(struct event *);
void event_wait(struct event *);
/* False if the time ran out first. */
bool event_wait_for(struct event *, uint64_t ns);

#endif
