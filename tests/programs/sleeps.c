/* Programs that wait for something other than a mutex. Their order does not depend on the load. */
#include <threads.h>
#include <time.h>

#include "check.h"

#define APART __attribute__((noinline))

enum { WORKERS = 4, TURNS = 8, NAP_US = 300000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t spinlock;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static int waiting, jobs;
static bool is_taken;

/* Returns with the mutex held. */
static void
await_waiters(int count)
{
	for (pthread_mutex_lock(&mutex); waiting < count; pthread_mutex_lock(&mutex)) {
		pthread_mutex_unlock(&mutex);
		usleep(1000);
	}
}

static APART void
enter_gate(void)
{
	pthread_mutex_lock(&mutex);
	for (waiting++; is_taken;)
		pthread_cond_wait(&changed, &mutex);
	waiting--;
	is_taken = true;
	pthread_mutex_unlock(&mutex);
}

/* Each turn but the last ends only once the other thread waits, and the next is that thread's. */
static void *
take_turns(void *unused)
{
	for (int turn = 0; turn < TURNS; turn++) {
		enter_gate();
		const int passes = ++jobs;

		await_waiters(passes < 2 * TURNS);
		pthread_mutex_unlock(&mutex);
		usleep(10000);
		pthread_mutex_lock(&mutex);
		is_taken = false;
		pthread_cond_signal(&changed);
		while (!is_taken && passes < 2 * TURNS) {
			pthread_mutex_unlock(&mutex);
			usleep(1000);
			pthread_mutex_lock(&mutex);
		}
		pthread_mutex_unlock(&mutex);
	}
	return unused;
}

static void
gate(void)
{
	const pthread_t other = start(take_turns, NULL);

	take_turns(NULL);
	pthread_join(other, NULL);
}

static APART void *
worker(void *unused)
{
	pthread_mutex_lock(&mutex);
	for (waiting++; jobs == 0;)
		pthread_cond_wait(&changed, &mutex);
	pthread_mutex_unlock(&mutex);
	return unused;
}

/* The workers are still waiting when it exits. */
static void
idle(void)
{
	for (int i = 0; i < WORKERS; i++)
		start(worker, NULL);
	await_waiters(WORKERS);
	pthread_mutex_unlock(&mutex);
	usleep(NAP_US);
}

static void
woken(void)
{
	const pthread_t thread = start(worker, NULL);

	await_waiters(1);
	pthread_mutex_unlock(&mutex);
	usleep(NAP_US);
	pthread_mutex_lock(&mutex);
	jobs = 1;
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&mutex);
	pthread_join(thread, NULL);
}

static APART int
time_out(void *unused)
{
	static mtx_t c11_mutex;
	static cnd_t timer;
	struct timespec deadline;

	(void)unused;
	CHECK(mtx_init(&c11_mutex, mtx_plain) == thrd_success && cnd_init(&timer) == thrd_success);
	mtx_lock(&c11_mutex);
	timespec_get(&deadline, TIME_UTC);
	deadline.tv_nsec += NAP_US * 1000L;
	deadline.tv_sec += deadline.tv_nsec / 1000000000;
	deadline.tv_nsec %= 1000000000;
	CHECK(cnd_timedwait(&timer, &c11_mutex, &deadline) == thrd_timedout);
	mtx_unlock(&c11_mutex);
	return -7;
}

static void
c11(void)
{
	thrd_t thread;
	int result = 0;

	CHECK(thrd_create(&thread, time_out, NULL) == thrd_success);
	CHECK(thrd_join(thread, &result) == thrd_success && result == -7);
}

static APART void *
doze(void *name)
{
	pthread_setname_np(pthread_self(), name);
	usleep(2 * NAP_US);
	return name;
}

static void *
join_in_each_way(void *name)
{
	const pthread_t thread = start(doze, name);
	const struct timespec past = {0}, late = {.tv_sec = time(NULL) + 1000};
	const char last = ((char *)name)[strlen(name) - 1];
	void *result = NULL;
	int status = pthread_timedjoin_np(thread, &result, &past);

	if (status == ETIMEDOUT && last == '1')
		status = pthread_timedjoin_np(thread, &result, &late);
	else if (status == ETIMEDOUT)
		status = pthread_clockjoin_np(thread, &result, CLOCK_REALTIME, &late);
	CHECK(status == 0 && result == name);
	return NULL;
}

static APART void *
queue_up(void *unused)
{
	touch(&mutex);
	return unused;
}

/* Only the two threads in doze() sleep where the hooks can't see. */
static void
joins(void)
{
	pthread_mutex_lock(&mutex);
	const pthread_t queued = start(queue_up, NULL), first = start(join_in_each_way, "io-1");

	run_in_thread(join_in_each_way, "io-22");
	pthread_join(first, NULL);
	pthread_mutex_unlock(&mutex);
	pthread_join(queued, NULL);
}

/* The forking thread has already waited, and has another kernel id in the child. */
static void
joins_in_child(void)
{
	run_in_thread(queue_up, NULL);
	if (fork() == 0)
		joins();
	else
		await_child();
}

static APART void *
spin_briefly(void *unused)
{
	pthread_spin_lock(&spinlock);
	pthread_spin_unlock(&spinlock);
	return unused;
}

static APART void
spin_holder(void)
{
	touch(&mutex);
	pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE);
	pthread_spin_lock(&spinlock);
	const pthread_t thread = start(spin_briefly, NULL);
	struct timespec used = {0};
	clockid_t clock;

	CHECK(pthread_getcpuclockid(thread, &clock) == 0);
	while (clock_gettime(clock, &used) == 0 && used.tv_sec == 0 && used.tv_nsec < 50000000)
		usleep(1000);
	pthread_spin_unlock(&spinlock);
	pthread_join(thread, NULL);
}

static void *
read_often(void *unused)
{
	for (int i = 0; i < 300000; i++) {
		pthread_rwlock_rdlock(&table_lock);
		pthread_rwlock_unlock(&table_lock);
	}
	return unused;
}

static void *
lock_often(void *unused)
{
	for (int i = 0; i < 300000; i++)
		touch(&mutex);
	return unused;
}

/* The main thread takes the mutex first, but only once. */
static void
one_locker(void)
{
	touch(&mutex);
	run_in_thread(lock_often, NULL);
}

static void
two_lockers(void)
{
	run_in_thread(lock_often, NULL);
	lock_often(NULL);
}

static void
two_readers(void)
{
	const pthread_t other = start(read_often, NULL);

	read_often(NULL);
	pthread_join(other, NULL);
}

int
main(int argc, char **argv)
{
	CHECK(argc == 2);
	return run_case((const struct test_case[]){{"gate", gate}, {"idle", idle}, {"woken", woken},
			    {"c11", c11}, {"joins", joins}, {"joins-in-child", joins_in_child},
			    {"spin", spin_holder}, {"one-locker", one_locker},
			    {"two-lockers", two_lockers}, {"two-readers", two_readers}, {0}},
	    argv);
}
