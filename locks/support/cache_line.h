#ifndef LB_SUPPORT_CACHE_LINE_H
#define LB_SUPPORT_CACHE_LINE_H

#if (defined(__APPLE__) && defined(__aarch64__)) || defined(__powerpc64__)
#define LB_CPU_CACHE_LINE 128
#else
#define LB_CPU_CACHE_LINE 64
#endif

/* What locks pad to. Define it to try another size. */
#ifndef LB_CACHE_LINE
#define LB_CACHE_LINE LB_CPU_CACHE_LINE
#endif

#endif
