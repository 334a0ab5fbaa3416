// lockbench run --locks futex,examples/tbb_mutex.hpp --libs -ltbb
#include <oneapi/tbb/mutex.h>

using lb_lock = tbb::mutex;
