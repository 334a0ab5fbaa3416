// lockbench run --locks futex,examples/absl_mutex.hpp
//     --libs "$(pkg-config --libs absl_synchronization)"
#include <absl/synchronization/mutex.h>

// Older releases of Abseil have only the capitalised names.
struct lb_lock : absl::Mutex {
	// A library built without NDEBUG, as Debian's is, looks for deadlocks in every Lock().
	lb_lock() {
		absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
	}
	void lock() {
		Lock();
	}
	bool try_lock() {
		return TryLock();
	}
	void unlock() {
		Unlock();
	}
	void lock_shared() {
		ReaderLock();
	}
	void unlock_shared() {
		ReaderUnlock();
	}
};
