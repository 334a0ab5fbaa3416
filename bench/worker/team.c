#include "worker/team.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"

enum { STACK_BYTES = 512 * 1024 };

static void *
member_main(void *argument)
{
	struct member *const member = argument;
	struct team *const team = member->team;

	member->pinned = team->wants_pinning && topology_pin(team->topology, member->cpu);
	/* Allocated here, once pinned, to lie on this thread's node. */
	team->seats[member->index] = alloc_aligned_zeroed(ISOLATION_BYTES, sizeof(struct seat));
	event_post(&team->done);
	for (;;) {
		event_wait(&member->wake);
		team->work(team->context, member->index);
	}
	return NULL;
}

static int
start_member(struct member *member)
{
	pthread_attr_t attributes;
	pthread_t thread;

	event_init(&member->wake);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	const int cause = pthread_create(&thread, &attributes, member_main, member);
	pthread_attr_destroy(&attributes);
	return cause;
}

bool
team_start(struct team *team, const struct topology *topology, uint32_t size, const uint32_t *cpus,
    size_t cpu_count, struct error *error)
{
	*team = (struct team){
	    .topology = topology,
	    .wants_pinning = cpu_count > 0,
	    .pinned = true,
	    .size = size,
	    .members = alloc_aligned_zeroed(ISOLATION_BYTES, size * sizeof(struct member)),
	    .seats = new_array(struct seat *, size),
	};
	event_init(&team->done);
	for (uint32_t i = 0; i < size; i++) {
		struct member *const member = &team->members[i];
		const struct cpu *const cpu =
		    cpu_count > 0 ? topology_find(topology, cpus[i % cpu_count]) : NULL;

		member->team = team;
		member->index = i;
		member->cpu = cpu_count > 0 ? cpus[i % cpu_count] : 0;
		member->node = cpu != NULL ? cpu->node : 0;
		const int cause = start_member(member);
		if (cause != 0)
			return fail_environment(error,
			    "cannot start thread %" PRIu32 " of %" PRIu32
			    ": %s; ask for fewer, or raise ulimit -u",
			    i + 1, size, strerror(cause));
		event_wait(&team->done);
		team->pinned &= member->pinned;
	}
	/* This thread first touches the shared data, which thus lies on thread 0's node. */
	if (team->pinned)
		topology_pin(topology, cpus[0]);
	team->probes =
	    alloc_aligned_zeroed(ISOLATION_BYTES, MAX_PROBE_PAIRS * sizeof(struct probe));
	return true;
}
