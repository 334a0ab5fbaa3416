#include "tests/support/elsewhere.h"

#include "parking.h"
#include "qspin.h"

void
release_parking_elsewhere(struct lock *lock, struct lock_ctx *ctx)
{
	lb_parking_release((struct lb_parking *)lock, (struct lb_parking_ctx *)ctx);
}

void
acquire_qspin_elsewhere(struct lock *lock, struct lock_ctx *ctx)
{
	lb_qspin_acquire((struct lb_qspin *)lock, (struct lb_qspin_ctx *)ctx);
}
