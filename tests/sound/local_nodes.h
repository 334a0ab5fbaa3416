/* MCS in __atomic builtins, with thread-local nodes that plain stores set up. */
#include <stdbool.h>
#include <stddef.h>

#define LB_LOCAL_NODES_TRAITS LB_FIFO

struct node {
	struct node *next;
	int waiting;
	bool is_used;
};

static _Thread_local struct node nodes[4];

struct lb_local_nodes {
	struct node *tail;
};

struct lb_local_nodes_ctx {
	struct node *node;
};

static inline int
lb_local_nodes_init(struct lb_local_nodes *lock, unsigned max_threads)
{
	(void)max_threads;
	lock->tail = NULL;
	return 0;
}

static inline void
lb_local_nodes_destroy(struct lb_local_nodes *lock)
{
	(void)lock;
}

static inline void
lb_local_nodes_acquire(struct lb_local_nodes *lock, struct lb_local_nodes_ctx *ctx)
{
	(void)ctx;
	struct node *node = nodes;

	while (node->is_used)
		node++;
	node->is_used = true;
	node->next = NULL;
	node->waiting = 1;
	ctx->node = node;
	struct node *const ahead = __atomic_exchange_n(&lock->tail, node, __ATOMIC_ACQ_REL);

	if (ahead == NULL)
		return;
	__atomic_store_n(&ahead->next, node, __ATOMIC_RELEASE);
	while (__atomic_load_n(&node->waiting, __ATOMIC_ACQUIRE))
		continue;
}

static inline void
lb_local_nodes_release(struct lb_local_nodes *lock, struct lb_local_nodes_ctx *ctx)
{
	(void)ctx;
	struct node *last = ctx->node, *next;

	if (!__atomic_compare_exchange_n(
		&lock->tail, &last, NULL, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
		while ((next = __atomic_load_n(&ctx->node->next, __ATOMIC_ACQUIRE)) == NULL)
			continue;
		__atomic_store_n(&next->waiting, 0, __ATOMIC_RELEASE);
	}
	ctx->node->is_used = false;
}
