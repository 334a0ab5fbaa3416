/* Latency matrices, and machines' descriptions. */
#include <string.h>

#include "base/alloc.h"
#include "model/model.h"

int
LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct model_machine machine;
	struct matrix matrix;
	struct error error;

	if (size == 0)
		return 0;
	char *const copy = memcpy(new_array(char, size), bytes, size);

	if (matrix_read(&matrix, fmemopen(copy, size, "r"), "input", &error)) {
		model_machine_of_matrix(&machine, matrix, "input");
		model_facts(&machine);
	}
	if (model_machine_read(&machine, fmemopen(copy, size, "r"), "input", &error))
		model_facts(&machine);
	arena_free(&until_exit);
	free(copy);
	return 0;
}
