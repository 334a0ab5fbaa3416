#ifndef LB_SUPPORT_CACHE_LINE_H
#define LB_SUPPORT_CACHE_LINE_H

#ifndef LB_CACHE_LINE
#if (defined(__APPLE__) && defined(__aarch64__)) || defined(__powerpc64__)
#define LB_CACHE_LINE 128
#else
#define LB_CACHE_LINE 64
#endif
#endif

#endif
