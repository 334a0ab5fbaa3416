/* C11 atomics, with no form that leaves the order unsaid. */
#ifndef LB_SUPPORT_ATOMICS_H
#define LB_SUPPORT_ATOMICS_H

#ifdef __cplusplus
#include <atomic>

#define LB_ATOMIC(type) std::atomic<type>
#define LB_ORDER(name) std::memory_order_##name
#else
#include <stdatomic.h>

#define LB_ATOMIC(type) _Atomic(type)
#define LB_ORDER(name) memory_order_##name
#endif

#define LB_RELAXED LB_ORDER(relaxed)
#define LB_ACQUIRE LB_ORDER(acquire)
#define LB_RELEASE LB_ORDER(release)
#define LB_ACQ_REL LB_ORDER(acq_rel)
#define LB_SEQ_CST LB_ORDER(seq_cst)

#define lb_load(address, order) atomic_load_explicit(address, order)
#define lb_store(address, value, order) atomic_store_explicit(address, value, order)
#define lb_exchange(address, value, order) atomic_exchange_explicit(address, value, order)
#define lb_fetch_add(address, value, order) atomic_fetch_add_explicit(address, value, order)
#define lb_fence(order) atomic_thread_fence(order)

/* Never fails spuriously. A failure is relaxed, and leaves what it found in *expected. */
#define lb_cas(address, expected, desired, order) \
	atomic_compare_exchange_strong_explicit(address, expected, desired, order, LB_RELAXED)

/*
 * Sets bits 0-7 of a 32-bit word with a plain store. C11 has no accesses of mixed size, but
 * amd64 and arm64 order them as one location.
 */
#define lb_store_low_byte(address, value, order) \
	lb_store((LB_ATOMIC(unsigned char) *)(address) + \
		(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 3 : 0), \
	    value, order)

/* Keeps the compiler, but not the CPU, from moving accesses across it. */
#define lb_compiler_barrier() __asm__ __volatile__("" ::: "memory")

#endif
