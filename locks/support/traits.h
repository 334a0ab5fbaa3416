/* What a lock may claim of itself in its LB_<NAME>_TRAITS macro. */
#ifndef LB_SUPPORT_TRAITS_H
#define LB_SUPPORT_TRAITS_H

#define LB_FIFO 0x1U         /* waiters enter in the order that they came */
#define LB_SLEEPS 0x2U       /* a waiter may give up its CPU */
#define LB_NUMA_AWARE 0x4U   /* prefers a waiter on the holder's node */
#define LB_NO_EXCLUSION 0x8U /* not a lock: each thread needs data of its own */

#endif
