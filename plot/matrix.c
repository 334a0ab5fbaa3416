#include "plot/matrix.h"

#include "base/text.h"
#include "plot/gnuplot.h"

char *
matrix_program(const struct matrix *matrix, const struct machine_facts *machine)
{
	struct text program = {0};

	gnuplot_set_text(&program, "page_title", 0, "Core-to-core latency, one way");
	text_add(&program, "array subtitle[1]\n");
	gnuplot_set_text(&program, "subtitle", 1,
	    string_kept("%s, CPUs %s%s", string_or(machine->cpu, "unknown CPU"),
		machine->allowed_cpus, machine->emulated.holds ? " (emulated)" : ""));
	gnuplot_set_number(&program, "cpus", 0, matrix->size);
	text_add(&program, "$latency << END\n");
	for (uint32_t row = 0; row < matrix->size; row++) {
		for (uint32_t column = 0; column < matrix->size; column++)
			if (row == column)
				text_add(&program, "NaN ");
			else
				text_add(
				    &program, "%.1f ", (double)*matrix_at(matrix, row, column));
		text_add(&program, "\n");
	}
	text_add(&program, "END\n");
	gnuplot_add_scripts(&program, "plot/matrix.gp");
	return program.chars;
}
