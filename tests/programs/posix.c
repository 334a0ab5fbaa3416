/* What POSIX and C11 promise of mutexes and condition variables. */
#include <sys/mman.h>
#include <threads.h>

#include "check.h"

/* Few, since on one CPU each handover of a FIFO lock may take a time slice. */
enum { TURNS = 20 };

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static mtx_t c11_mutex;
static cnd_t c11_condition;
static volatile int count, c11_count, turn;

static struct timespec
in_ms(clockid_t clock, long ms)
{
	struct timespec time;

	clock_gettime(clock, &time);
	time.tv_nsec += ms * 1000000;
	return (struct timespec){
	    time.tv_sec + time.tv_nsec / 1000000000, time.tv_nsec % 1000000000};
}

static void
add_slowly(volatile int *counter)
{
	const int seen = *counter;

	usleep(50);
	*counter = seen + 1;
}

static int
count_c11(void *unused)
{
	for (int i = 0; i < TURNS; i++) {
		pthread_mutex_lock(&plain);
		add_slowly(&count);
		pthread_mutex_unlock(&plain);
		mtx_lock(&c11_mutex);
		add_slowly(&c11_count);
		cnd_broadcast(&c11_condition);
		mtx_unlock(&c11_mutex);
	}
	return unused != NULL;
}

static void *
count_posix(void *unused)
{
	count_c11(unused);
	return NULL;
}

static void
threads(void)
{
	thrd_t first, second;

	mtx_init(&c11_mutex, mtx_timed);
	cnd_init(&c11_condition);
	CHECK(thrd_create(&first, count_c11, NULL) == thrd_success &&
	    thrd_create(&second, count_c11, NULL) == thrd_success);
	run_in_thread(count_posix, NULL);
	mtx_lock(&c11_mutex);
	while (c11_count < 3 * TURNS)
		CHECK(cnd_wait(&c11_condition, &c11_mutex) == thrd_success);
	CHECK(mtx_trylock(&c11_mutex) == thrd_busy &&
	    mtx_timedlock(&c11_mutex, &(struct timespec){0}) == thrd_timedout);
	CHECK(cnd_timedwait(&c11_condition, &c11_mutex, &(struct timespec){0}) == thrd_timedout);
	mtx_unlock(&c11_mutex);
	thrd_join(first, NULL);
	thrd_join(second, NULL);
	CHECK(count == 3 * TURNS);
	mtx_destroy(&c11_mutex);
}

static void *
find_it_held(void *mutex)
{
	struct timespec soon = in_ms(CLOCK_REALTIME, 5);

	errno = EDOM;
	CHECK(pthread_mutex_trylock(mutex) == EBUSY &&
	    pthread_mutex_timedlock(mutex, &soon) == ETIMEDOUT);
	const struct timespec now = in_ms(CLOCK_REALTIME, 0);

	CHECK(now.tv_sec > soon.tv_sec || now.tv_nsec >= soon.tv_nsec);
	soon = in_ms(CLOCK_MONOTONIC, 1);
	CHECK(pthread_mutex_clocklock(mutex, CLOCK_MONOTONIC, &soon) == ETIMEDOUT);
	CHECK(pthread_mutex_clocklock(mutex, CLOCK_THREAD_CPUTIME_ID, &soon) == EINVAL);
	CHECK(pthread_mutex_timedlock(mutex, &(struct timespec){soon.tv_sec, -1}) == EINVAL);
	CHECK(mutex == &plain || pthread_mutex_unlock(mutex) == EPERM);
	CHECK(errno == EDOM);
	return NULL;
}

static void *
wait_long(void *mutex)
{
	const struct timespec late = in_ms(CLOCK_REALTIME, 100000);

	CHECK(pthread_mutex_timedlock(mutex, &late) == 0 && pthread_mutex_unlock(mutex) == 0);
	return NULL;
}

static void
kinds(void)
{
	static pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	const struct timespec past = {0};
	pthread_mutexattr_t attributes;
	pthread_mutex_t checking;

	CHECK(
	    pthread_mutex_timedlock(&plain, &past) == 0 && pthread_mutex_destroy(&plain) == EBUSY);
	run_in_thread(find_it_held, &plain);
	const pthread_t waiter = start(wait_long, &plain);

	usleep(2000);
	pthread_mutex_unlock(&plain);
	pthread_join(waiter, NULL);

	CHECK(pthread_mutex_lock(&recursive) == 0 && pthread_mutex_trylock(&recursive) == 0);
	CHECK(pthread_mutex_timedlock(&recursive, &past) == 0);
	for (int i = 0; i < 3; i++) {
		run_in_thread(find_it_held, &recursive);
		CHECK(pthread_mutex_unlock(&recursive) == 0);
	}
	CHECK(pthread_mutex_unlock(&recursive) == EPERM);

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
	pthread_mutex_init(&checking, &attributes);
	CHECK(pthread_mutex_unlock(&checking) == EPERM &&
	    pthread_cond_wait(&condition, &checking) == EPERM);
	CHECK(pthread_mutex_lock(&checking) == 0);
	CHECK(pthread_mutex_lock(&checking) == EDEADLK);
	CHECK(pthread_mutex_trylock(&checking) == EBUSY &&
	    pthread_mutex_timedlock(&checking, &past) == EDEADLK);
	run_in_thread(find_it_held, &checking);
	CHECK(pthread_mutex_unlock(&checking) == 0 && pthread_mutex_destroy(&checking) == 0);

	/* Programs do move idle mutexes, and glibc lets them. */
	memcpy(&checking, &plain, sizeof(plain));
	pthread_mutex_lock(&plain);
	CHECK(pthread_mutex_trylock(&checking) == 0);
}

/* A lost wake-up leaves both players asleep. */
static void *
play(void *odd)
{
	for (int i = 0; i < 3 * TURNS; i++) {
		const struct timespec real = in_ms(CLOCK_REALTIME, 100000),
				      steady = in_ms(CLOCK_MONOTONIC, 100000);

		pthread_mutex_lock(&plain);
		while (turn % 2 != (odd != NULL))
			CHECK(
			    (i % 3 == 0        ? pthread_cond_wait(&condition, &plain) :
				    i % 3 == 1 ? pthread_cond_timedwait(&condition, &plain, &real) :
						 pthread_cond_clockwait(&condition, &plain,
						     CLOCK_MONOTONIC, &steady)) == 0);
		turn++;
		pthread_mutex_unlock(&plain);
		(odd != NULL ? pthread_cond_signal : pthread_cond_broadcast)(&condition);
	}
	return NULL;
}

static void
on_cancel(void *mutex)
{
	CHECK(pthread_mutex_unlock(mutex) == 0);
}

static void *
sleep_for_ever(void *mutex)
{
	pthread_mutex_lock(mutex);
	pthread_cleanup_push(on_cancel, mutex);
	for (;;)
		pthread_cond_wait(&condition, mutex);
	pthread_cleanup_pop(0);
}

static void
conditions(void)
{
	static pthread_mutex_t checking = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	pthread_t other = start(play, &plain);
	void *result;

	play(NULL);
	pthread_join(other, NULL);
	other = start(sleep_for_ever, &checking);
	pthread_cancel(other);
	pthread_join(other, &result);
	CHECK(result == PTHREAD_CANCELED && pthread_mutex_trylock(&checking) == 0);
	CHECK(pthread_cond_timedwait(&condition, &checking, &(struct timespec){0}) == ETIMEDOUT);
	CHECK(pthread_mutex_unlock(&checking) == 0);
}

static void
sleeper(void)
{
	pthread_mutex_lock(&plain);
	const struct timespec later = in_ms(CLOCK_MONOTONIC, 300);

	while (pthread_cond_clockwait(&condition, &plain, CLOCK_MONOTONIC, &later) == 0)
		continue;
	usleep(20000);
	pthread_mutex_unlock(&plain);
}

static void *
die_holding(void *mutex)
{
	pthread_mutex_lock(mutex);
	return NULL;
}

static void
libc_only(void)
{
	static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
	struct {
		pthread_mutex_t mutex;
		volatile int count;
	} *const shared =
	    mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_mutexattr_t attributes[3];
	pthread_mutex_t robust, inheriting;

	for (int i = 0; i < 3; i++)
		pthread_mutexattr_init(&attributes[i]);
	pthread_mutexattr_setpshared(&attributes[0], PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes[1], PTHREAD_MUTEX_ROBUST);
	pthread_mutexattr_setprotocol(&attributes[2], PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&shared->mutex, &attributes[0]);
	const pid_t child = fork();

	for (int i = 0; i < TURNS; i++) {
		pthread_mutex_lock(&shared->mutex);
		add_slowly(&shared->count);
		pthread_mutex_unlock(&shared->mutex);
	}
	if (child == 0)
		_exit(0);
	await_child();
	CHECK(shared->count == 2 * TURNS);
	pthread_mutex_init(&robust, &attributes[1]);
	run_in_thread(die_holding, &robust);
	CHECK(pthread_mutex_lock(&robust) == EOWNERDEAD && pthread_mutex_consistent(&robust) == 0);
	CHECK(pthread_cond_timedwait(&condition, &robust, &(struct timespec){0}) == ETIMEDOUT);
	CHECK(pthread_mutex_unlock(&robust) == 0 &&
	    pthread_mutex_init(&inheriting, &attributes[2]) == 0);
	touch(&inheriting);
	CHECK(pthread_rwlock_rdlock(&rwlock) == 0 && pthread_rwlock_trywrlock(&rwlock) == EBUSY);
}

int
main(int argc, char **argv)
{
	CHECK(argc == 2);
	return run_case(
	    (const struct test_case[]){{"threads", threads}, {"kinds", kinds},
		{"conditions", conditions}, {"sleeper", sleeper}, {"libc-only", libc_only}, {0}},
	    argv);
}
