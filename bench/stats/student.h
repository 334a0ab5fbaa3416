/* Student's t distribution. Degrees of freedom need not be whole. */
#ifndef STATS_STUDENT_H
#define STATS_STUDENT_H

/* P(|T| > t). */
double student_two_tails(double t, double degrees);
/* The t for which P(|T| > t) is `alpha`. */
double student_critical(double alpha, double degrees);

#endif
