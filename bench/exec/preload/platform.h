/*
 * What the library assumes of the platform: it depends on the layout of glibc's mutex. The build
 * leaves the library out if this header doesn't compile.
 */
#ifndef EXEC_PRELOAD_PLATFORM_H
#define EXEC_PRELOAD_PLATFORM_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Before 2.34, dlsym() calls calloc(), which may be the program's, and take a mutex. */
#if !defined(__linux__) || !defined(__LP64__) || !(defined(__x86_64__) || defined(__aarch64__)) || \
    __GLIBC__ * 100 + __GLIBC_MINOR__ < 234
#error "exec needs Linux with glibc 2.34 or later, on amd64 or arm64"
#endif

#define EXPORTED __attribute__((visibility("default"), used))
/* On an extern declaration, this saves a load from the GOT at each use. */
#define INTERNAL __attribute__((visibility("hidden")))
#define CALL_SITE ((uintptr_t)__builtin_return_address(0))
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#endif
