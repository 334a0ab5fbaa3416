// A Lockable type on std::atomic.
#include <atomic>
#include <thread>

class lb_lock
{
	std::atomic<bool> held{false};

      public:
	bool
	try_lock()
	{
		return !held.exchange(true, std::memory_order_acquire);
	}

	void
	lock()
	{
		while (!try_lock())
			while (held.load(std::memory_order_relaxed))
				std::this_thread::yield();
	}

	void
	unlock()
	{
		held.store(false, std::memory_order_release);
	}
};
