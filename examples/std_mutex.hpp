// lockbench run --locks futex,examples/std_mutex.hpp
#include <mutex>

using lb_lock = std::mutex;
