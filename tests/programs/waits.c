/* Programs whose waiting is known. Sleeps set the times, so that a loaded machine keeps their
 * order. */
#include <semaphore.h>

#include "check.h"

#define APART __attribute__((noinline))

enum { OBJECTS = 200, VICTIMS = 3 };

static pthread_mutex_t db = PTHREAD_MUTEX_INITIALIZER, rare_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t objects[OBJECTS];
static pthread_rwlock_t cache_lock = PTHREAD_RWLOCK_INITIALIZER;
static sem_t is_held, is_done;
static volatile int calls;

/* `hold` posts is_held once it has its lock, and the others then ask for it. */
static void
contend(void (*hold)(void), void *(*ask)(void *), int askers)
{
	pthread_t threads[VICTIMS];

	for (int i = 0; i < askers; i++)
		threads[i] = start(ask, NULL);
	hold();
	for (int i = 0; i < askers; i++)
		pthread_join(threads[i], NULL);
}

static void
let_victims_wait(void)
{
	for (int i = 0; i < VICTIMS; i++)
		sem_post(&is_held);
	usleep(300000);
}

static APART void
compaction(void)
{
	pthread_mutex_lock(&db);
	let_victims_wait();
	pthread_mutex_unlock(&db);
}

static APART void
flush(void)
{
	pthread_mutex_lock(&db);
	let_victims_wait();
	calls++;
	pthread_mutex_unlock(&db);
}

static APART void *
put(void *unused)
{
	sem_wait(&is_held);
	pthread_mutex_lock(&db);
	pthread_mutex_unlock(&db);
	return unused;
}

static void
blame(void)
{
	contend(compaction, put, VICTIMS);
}

static void
blame_elsewhere(void)
{
	contend(flush, put, VICTIMS);
}

static APART void
db_mutex_lock(void)
{
	pthread_mutex_lock(&db);
	calls++;
}

static APART void
checkpoint(void)
{
	db_mutex_lock();
	let_victims_wait();
	pthread_mutex_unlock(&db);
	calls++;
}

static APART void *
insert(void *unused)
{
	sem_wait(&is_held);
	db_mutex_lock();
	pthread_mutex_unlock(&db);
	return unused;
}

static void
wrapped(void)
{
	contend(checkpoint, insert, VICTIMS);
}

static APART void
hot(pthread_mutex_t *mutex, bool leads)
{
	if (!leads)
		sem_wait(&is_held);
	pthread_mutex_lock(mutex);
	if (leads) {
		sem_post(&is_held);
		usleep(3000);
	}
	pthread_mutex_unlock(mutex);
	(leads ? sem_wait : sem_post)(&is_done);
}

static void *
follow(void *unused)
{
	for (int i = 0; i < OBJECTS; i++)
		hot(&objects[i], false);
	return unused;
}

static void
lead(void)
{
	touch(&rare_mutex);
	for (int i = 0; i < OBJECTS; i++)
		hot(&objects[i], true);
}

static void
many(void)
{
	contend(lead, follow, 1);
}

static APART void
refill(void)
{
	pthread_rwlock_wrlock(&cache_lock);
	let_victims_wait();
	pthread_rwlock_unlock(&cache_lock);
}

static APART void *
look_up(void *unused)
{
	sem_wait(&is_held);
	pthread_rwlock_rdlock(&cache_lock);
	pthread_rwlock_unlock(&cache_lock);
	return unused;
}

static void
readers(void)
{
	touch(&rare_mutex);
	contend(refill, look_up, VICTIMS);
}

static void *
await_end(void *unused)
{
	sem_wait(&is_done);
	sem_post(&is_done);
	return unused;
}

static void
dawdle(void)
{
	touch(&rare_mutex);
	usleep(500000);
	sem_post(&is_done);
}

static void
unseen(void)
{
	contend(dawdle, await_end, VICTIMS);
}

static void
brief(void)
{
	for (int i = 0; i < 300; i++)
		touch(&rare_mutex);
}

/* Takes `rare_mutex` as it starts, and `db` once for each line from the pipe. */
static void
server(void)
{
	char line[16];

	brief();
	for (FILE *const requests = fopen("requests", "r+"); fgets(line, sizeof(line), requests);) {
		touch(&db);
		fclose(fopen(line[0] == 'p' ? "pong" : "served", "w"));
	}
}

int
main(int argc, char **argv)
{
	CHECK(argc == 2);
	sem_init(&is_held, 0, 0);
	sem_init(&is_done, 0, 0);
	return run_case((const struct test_case[]){{"blame", blame}, {"elsewhere", blame_elsewhere},
			    {"wrapped", wrapped}, {"many", many}, {"readers", readers},
			    {"unseen", unseen}, {"brief", brief}, {"server", server}, {0}},
	    argv);
}
