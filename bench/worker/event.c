#include "worker/event.h"

#include "machine/clock.h"

void
event_init(struct event *event)
{
	pthread_mutex_init(&event->mutex, NULL);
	pthread_cond_init(&event->changed, NULL);
	event->pending = false;
}

void
event_post(struct event *event)
{
	pthread_mutex_lock(&event->mutex);
	event->pending = true;
	pthread_mutex_unlock(&event->mutex);
	pthread_cond_signal(&event->changed);
}

void
event_wait(struct event *event)
{
	pthread_mutex_lock(&event->mutex);
	while (!event->pending)
		pthread_cond_wait(&event->changed, &event->mutex);
	event->pending = false;
	pthread_mutex_unlock(&event->mutex);
}

bool
event_wait_for(struct event *event, uint64_t ns)
{
	const uint64_t until_ns = clock_read_ns(CLOCK_REALTIME) + ns;
	const struct timespec until = {(time_t)(until_ns / NS_PER_S), (long)(until_ns % NS_PER_S)};

	pthread_mutex_lock(&event->mutex);
	while (
	    !event->pending && pthread_cond_timedwait(&event->changed, &event->mutex, &until) == 0)
		continue;
	const bool posted = event->pending;
	event->pending = false;
	pthread_mutex_unlock(&event->mutex);
	return posted;
}
