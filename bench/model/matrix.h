/* One-way latencies between CPUs, in the CSV of nviennot/core-to-core-latency. */
#ifndef MODEL_MATRIX_H
#define MODEL_MATRIX_H

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

enum { LARGEST_MATRIX = 2048, MOST_LATENCY_NS = 100000 };
/* Only the threads of one core are nearer. */
enum { NEAREST_CORE_NS = 15 };

struct matrix {
	uint32_t size;
	float *ns;        /* symmetric, with 0 on the diagonal; the owner frees it */
	const char *note; /* of a choice made in reading it, or NULL */
};

struct matrix matrix_new(uint32_t size);
/* Either triangle, or both, which are averaged; headings or none. Takes over the stream. */
bool matrix_read(struct matrix *, FILE *, const char *path, struct error *);
/* The lower triangle. */
char *matrix_as_csv(const struct matrix *);

static inline float *
matrix_at(const struct matrix *matrix, uint32_t row, uint32_t column)
{
	return &matrix->ns[(size_t)row * matrix->size + column];
}

#endif
