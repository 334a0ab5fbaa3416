#ifndef BASE_ORDER_H
#define BASE_ORDER_H

/* -1, 0 or 1, as qsort wants. A difference could overflow, or be cut to 0 as an int. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
