/*
 * What the library's files share. No hook may call malloc(), or anything that is a cancellation
 * point. Functions that take or release a lock return POSIX's error numbers.
 */
#ifndef EXEC_PRELOAD_INTERNAL_H
#define EXEC_PRELOAD_INTERNAL_H

#include "exec/preload/hooks.h"
#include "exec/preload/libc.h"
#include "exec/preload/report.h"

/* process.c */

struct hooked_process {
	struct report *report; /* a private one, if lockbench's could not be opened */
	bool profiling;
	uint32_t max_threads, number;
	int32_t pid;
	_Atomic uint32_t usage; /* the usage flags that it has already reported */
};

struct hooked_thread {
	uint32_t id;       /* 0 until it first uses a mutex */
	int32_t kernel_id; /* 0 until thread_kernel_id() has found it */
	bool is_exiting;   /* our destructor has run, but later ones may still use mutexes */
};

INTERNAL extern struct hooked_process this_process;
INTERNAL extern _Thread_local struct hooked_thread this_thread;

/* Puts the reason in the report, and ends the process. */
_Noreturn void process_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void thread_register(void);
void process_report_usage(enum usage_flag);

/* Every hook calls this before it uses a replaced mutex or the profile. */
static inline void
thread_enter(void)
{
	if (unlikely(this_thread.id == 0))
		thread_register();
}

static inline void
process_note_usage(enum usage_flag flag)
{
	if (unlikely(!(atomic_load_explicit(&this_process.usage, memory_order_relaxed) & flag)))
		process_report_usage(flag);
}

/* Valid only if `profiling` is set. */
static inline struct profile_report *
profile_report(void)
{
	return (struct profile_report *)this_process.report;
}

/* Returns the next free index in one of the report's arrays, or 0 if the array is full. */
static inline uint32_t
allocate_index(_Atomic uint32_t *count, uint32_t capacity)
{
	const uint32_t number = *count < capacity ? ++*count : 0;

	return number < capacity ? number : 0;
}

static inline uint64_t
hash_bits(uint64_t key, unsigned bits)
{
	return key * 0x9e3779b97f4a7c15U >> (64 - bits);
}

/*
 * The mutex behind the hooks: replaced.c builds it on one of our locks, and unreplaced.c uses
 * libc's. A library has one of the two. Call these only after thread_enter(), and never for a mutex
 * that is left to libc.
 */

/* How a caller takes a lock: by trying once, by waiting until a deadline, or by waiting forever. */
struct wait_mode {
	bool waits;
	clockid_t clock;
	const struct timespec *deadline; /* NULL for none */
};

static const struct wait_mode TRY_ONCE = {.waits = false}, WAIT_FOREVER = {.waits = true};

extern const bool MUTEXES_ARE_REPLACED;

int mutex_acquire(pthread_mutex_t *, struct wait_mode);
int mutex_release(pthread_mutex_t *);
int mutex_destroy(pthread_mutex_t *);
/* Whether its holder has locked it recursively. */
bool mutex_is_nested(const pthread_mutex_t *);

void mutexes_init(void);
void mutexes_thread_init(uint32_t live_threads);
void mutexes_thread_exit(void);
void mutexes_reset_after_fork(void);

/*
 * Masks for glibc's `__kind` field. The second matches robust, priority and process-shared mutexes,
 * which are always left to libc.
 */
enum { KIND_TYPE_BITS = 3, KIND_LIBC_ONLY_BITS = 16 | 32 | 64 | 128 };

static inline bool
mutex_is_libc_only(const pthread_mutex_t *mutex)
{
	return mutex->__data.__kind & KIND_LIBC_ONLY_BITS;
}

static inline int
libc_acquire(pthread_mutex_t *mutex, struct wait_mode mode)
{
	if (mode.deadline != NULL)
		return libc()->pthread_mutex_clocklock(mutex, mode.clock, mode.deadline);
	return mode.waits ? libc()->pthread_mutex_lock(mutex) :
			    libc()->pthread_mutex_trylock(mutex);
}

/* Takes a mutex, an rwlock or a spinlock, as `access` says. */
static inline int
acquire_unprofiled(void *lock, enum lock_access access, struct wait_mode mode)
{
	const bool reads = access == AS_READER;

	if (access == AS_MUTEX)
		return mutex_acquire(lock, mode);
	const struct libc *const real = libc();

	if (access == AS_SPIN)
		return (mode.waits ? real->pthread_spin_lock : real->pthread_spin_trylock)(lock);
	if (mode.deadline != NULL)
		return (reads ? real->pthread_rwlock_clockrdlock :
				real->pthread_rwlock_clockwrlock)(lock, mode.clock, mode.deadline);
	if (mode.waits)
		return (reads ? real->pthread_rwlock_rdlock : real->pthread_rwlock_wrlock)(lock);
	return (reads ? real->pthread_rwlock_tryrdlock : real->pthread_rwlock_trywrlock)(lock);
}

/* hooks.c */

int errno_to_c11(int status);

/* profile.c */

INTERNAL extern bool profile_is_light;

/* Call this in each process, including the child of a fork. */
void profile_init(void);
/* Call this after a try that returned `status`. It waits for a busy lock, if `mode` says so. */
int profile_tried(void *lock, enum lock_access, struct wait_mode, uintptr_t site, int status);

/* threads.c */

int32_t thread_kernel_id(void);
/* While profiling, this lets lockbench tell which of the calling thread's sleep is explained. */
void thread_set_sleeping(enum sleep_kind, bool is_sleeping, uint64_t now_ticks);

/* conditions.c */

void conditions_reset_after_fork(void);

/* modules.c */

void modules_init(void);
/* Adds the executable or library that contains the address to the report, unless it is there. */
void modules_record(uintptr_t address);
bool modules_contain(uintptr_t address);

/* stacks.c */

void stacks_init(void);
void stacks_thread_exit(void);
/*
 * Adds the program's innermost `depth` frames to the report, and returns that stack's index.
 * Returns 0 if the report is full, or if this thread has been unwinding too often.
 */
uint32_t stack_number(uintptr_t site, uint32_t depth);

#endif
