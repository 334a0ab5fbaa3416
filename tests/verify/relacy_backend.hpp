/*
 * locks/support/ on Relacy, which runs threads in random schedules and lets loads return any value
 * that C11 allows. Each order in a lock's source is a site that can be weakened at run time.
 */

/* Relacy takes these over with macros. We want only its scheduler and its atomics. */
#undef new
#undef delete
#undef malloc
#undef free
#undef errno

namespace checker
{

struct site {
	const char *file;
	int line;
	rl::memory_order order;
};

inline std::vector<site> &
sites()
{
	static std::vector<site> all;

	return all;
}

/* Instantiated for each order in the source, so that one never reached is listed too. */
template <typename Source> struct site_of {
	static inline const size_t number =
	    (sites().push_back(Source::where()), sites().size() - 1);
};

/*
 * Relacy orders stores as they ran, and so misses one that could land on top of a later one.
 * STORES has each plain store write a shadow variable, which makes two unordered ones a race.
 * UPDATES has read-modify-writes read it too. Some correct locks fail these, so each lock chooses.
 */
enum store_check { OFF, STORES, UPDATES };
inline store_check check = OFF;

/* Run before and after each schedule. */
inline std::vector<std::function<void()>> table_makers, cleanups;

template <typename T> struct atomic {
	rl::atomic<T> value;
	rl::var<int> shadow;
	T latest{}; /* as the kernel would read it */

	unsigned sleepers = 0; /* a bit a thread */

	atomic();

	T
	load(rl::memory_order order, rl::debug_info_param at)
	{
		return value.load(order, at);
	}

	void
	store(T desired, rl::memory_order order, rl::debug_info_param at)
	{
		if (check >= STORES)
			shadow(at) = 1;

		value.store(desired, order, at);
		latest = desired;
	}

	void
	begin_update(rl::debug_info_param at)
	{
		if (check >= UPDATES)
			(void)shadow(at).load();
	}

	T
	exchange(T desired, rl::memory_order order, rl::debug_info_param at)
	{
		begin_update(at);
		const T found = value.exchange(desired, order, at);

		latest = desired;
		return found;
	}

	T
	add(T addend, rl::memory_order order, rl::debug_info_param at)
	{
		begin_update(at);
		const T found = value.fetch_add(addend, order, at);

		latest = found + addend;
		return found;
	}

	/* The byte is only ever set while it is clear. */
	void
	store_low_byte(T byte, rl::memory_order order, rl::debug_info_param at)
	{
		latest = byte == 0 ? value.fetch_and(~T(0xff), order, at) & ~T(0xff) :
				     value.fetch_or(byte, order, at) | byte;
	}

	bool
	cas(T *expected, T desired, rl::memory_order order, rl::debug_info_param at)
	{
		begin_update(at);
		if (!value.compare_exchange_strong(
			*expected, desired, order, at, rl::mo_relaxed, at))
			return false;
		latest = desired;
		return true;
	}

	/* A futex orders nothing here, so it hides no weak order. A lost wake-up is a livelock. */
	void
	sleep_while(T expected, rl::debug_info_param at)
	{
		const unsigned self = 1U << rl::thread_index();

		rl::yield(1, at);
		if (latest != expected || rl::rand(16) == 0)
			return;
		for (sleepers |= self; sleepers & self;)
			rl::yield(1, at);
	}
};

/* Only process-wide tables start zeroed. Reading any other atomic before a store is an error. */
inline bool zeroing = false;

template <typename T> atomic<T>::atomic()
{
	if (zeroing)
		store(T{}, rl::mo_relaxed, RL_INFO);
}

/* Relacy replaces operator delete, so arrays use malloc, with their length in front. */
template <typename T>
T *
new_array(size_t count)
{
	size_t *const block = static_cast<size_t *>(malloc(2 * sizeof(size_t) + count * sizeof(T)));
	T *const array = reinterpret_cast<T *>(block + 2);

	block[0] = count;
	for (size_t i = 0; i < count; i++)
		new (&array[i]) T;
	return array;
}

template <typename T>
void
delete_array(T *array)
{
	size_t *const block = reinterpret_cast<size_t *>(array) - 2;

	for (size_t i = 0; i < block[0]; i++)
		array[i].~T();
	free(block);
}

/* Small, so that threads collide in it; and made anew for each schedule. */
template <typename T> struct table {
	static constexpr uint32_t size = 4;
	T *entries = nullptr;

	table()
	{
		table_makers.push_back([this] {
			zeroing = true;
			entries = new_array<T>(size);
			zeroing = false;
		});
		cleanups.push_back([this] { delete_array(entries); });
	}

	T &
	operator[](size_t index)
	{
		return entries[index];
	}
};

} // namespace checker

#define LB_ORDER(written) \
	([] { \
		struct source { \
			static checker::site \
			where() \
			{ \
				return {__FILE__, __LINE__, written}; \
			} \
		}; \
		return checker::sites()[checker::site_of<source>::number].order; \
	}())

#define LB_ATOMIC(type) checker::atomic<type>
#define LB_RELAXED rl::mo_relaxed
#define LB_ACQUIRE LB_ORDER(rl::mo_acquire)
#define LB_RELEASE LB_ORDER(rl::mo_release)
#define LB_ACQ_REL LB_ORDER(rl::mo_acq_rel)
#define LB_SEQ_CST LB_ORDER(rl::mo_seq_cst)

#define lb_load(address, order) (address)->load(order, RL_INFO)
#define lb_store(address, value, order) (address)->store(value, order, RL_INFO)
#define lb_exchange(address, value, order) (address)->exchange(value, order, RL_INFO)
#define lb_fetch_add(address, value, order) (address)->add(value, order, RL_INFO)
#define lb_cas(address, expected, desired, order) (address)->cas(expected, desired, order, RL_INFO)
#define lb_store_low_byte(address, value, order) (address)->store_low_byte(value, order, RL_INFO)
#define lb_fence(order) rl::atomic_thread_fence(order, RL_INFO)

#define lb_hint() rl::yield(1, RL_INFO)
#define lb_wait(address, seen) lb_hint()
#define lb_patience(count) 1U
#define lb_cpu_count() 2U
#define lb_sleep_while(word, value) (word)->sleep_while(value, RL_INFO)
#define lb_wake_one(word) ((word)->sleepers &= (word)->sleepers - 1)

#define lb_new_array(type, count) checker::new_array<type>(count)
#define lb_delete_array(array) checker::delete_array(array)
#define LB_PROCESS_WIDE_TABLE(type, name, count) static checker::table<type> name
#define lb_table_size(name) ((name).size)
#define lb_table_index(name, address) 0U
