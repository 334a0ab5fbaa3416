#include "model/model.h"
#include "tests/support/unit.h"

static bool
read_matrix(const char *text, struct matrix *matrix, struct error *error)
{
	return matrix_read(matrix, fopen(scratch_file(text, strlen(text)), "r"), "m.csv", error);
}

TEST(every_form_of_a_matrix_reads_alike)
{
	static const char *const forms[] = {
	    ",,\n10.5,,\n20,30,\n",
	    ",10.5,20\n,,30\n,,\n",
	    "0,10,20\n11,0,30\n20,30,0",
	    "\xef\xbb\xbf;;\r\n10,5;;\r\n20;30;\r\n\r\n",
	    "\t\t\n10.5\t\t\n20\t30\t\n",
	    "\"\",\"\",\"\",\n\"10.5\", , ,\n2e1, 30,,\n",
	    "\n10.5\n20,30\n",
	    "# a comment\n,,\n10.5,,\n20,30,\n,,\n,,\n",
	    ",,\n\"10,5\",,\n\"20,0\",\"30,0\",\n",
	    "10,5\n20;30\n",
	    "0 10.5  20\n10.5 0 30\n20 30 0\n",
	    /* With a diagonal. */
	    "0\n10.5,0\n20,30,0\n",
	    "5\n10.5,5\n20,30,5\n",
	    "1.2,,\n10.5,1.3,\n20,30,1.2\n",
	    "-,10.5,20\n10.5,-,30\n20,30,-\n",
	    /* With headings. */
	    ",0,1,2\n0,,,\n1,10.5,,\n2,20,30,\n",
	    ",8,9,10\n8,0,10.5,20\n9,10.5,0,30\n10,20,30,0\n",
	    ",8.0,72.0,9.0\n8.0,0,10.5,20\n72.0,10.5,0,30\n9.0,20,30,0\n",
	    ",8,9,10\n8,,,\n9,10.5,,\n10,20,30,\n",
	    ",8,9,10\n8\n9,10.5\n10,20,30\n",
	    "cpu,8,9,10\n8,,10.5,20\n9,10.5,,30\n10,20,30,\n",
	    ",CPU0,CPU1,CPU2\nCPU0,,,\nCPU1,10.5,,\nCPU2,20,30,\n",
	    "CPU1,10.5\nCPU2,20,30\n",
	    "8,9,10\n0,10.5,20\n10.5,0,30\n20,30,0\n",
	    "   0  1  2\n0  0  10.5  20\n1  10.5  0  30\n2  20  30  0\n",
	    "8,,,\n9,10.5,,\n10,20,30,\n",
	};
	struct matrix matrix;
	struct error error;

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		assert_true(read_matrix(forms[i], &matrix, &error));
		char *const csv = matrix_as_csv(&matrix);

		assert_string_equal(csv, ",,\n10.5,,\n20.0,30.0,\n");
		free(csv);
	}
}

TEST(a_bad_matrix_is_refused_by_line)
{
	static const char *const cases[][2] = {
	    {",,\n10,\n20,30,\n", "m.csv:2: the matrix is ragged"},
	    {",,,\n10,,\n20,30,\n", "m.csv:1: the matrix is ragged"},
	    {",,\n10,,\n20,,\n", "m.csv:3: there is no latency between CPUs 1 and 2"},
	    {",,\n10,,\n20,-1,\n", "m.csv:3: '-1' is not a latency"},
	    {",,\nnan,,\n20,30,\n", "m.csv:2: 'nan' is not a latency"},
	    {",8,9,10\n8,,40,41\n9,40,,42\n10,41,42,\n", "m.csv:1: the first row is ambiguous"},
	    {"40,,\n41,42,\n43,44,45\n", "m.csv:1: the diagonal is ambiguous"},
	    {"Latencies\n,,\n10,,\n20,30,\n", "m.csv:1: 'Latencies' is not a latency"},
	    {",\n\"50\"9,\n", "is not a latency"},
	    {",10\n90,\n", "m.csv:2: CPUs 0 and 1 are 90 ns apart one way, and 10 the other"},
	    {",,\n10,,\n#N/A,30,\n", "m.csv:3: '#N/A' is not a latency"},
	    {",,,\n10,,,\n", "not square"},
	    {"", "2 CPUs or more"},
	};
	struct matrix matrix;
	struct error error;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_false(read_matrix(cases[i][0], &matrix, &error));
		assert_contains(error.message, cases[i][1]);
	}
}

TEST(latencies_are_not_taken_for_headings_or_a_diagonal)
{
	static const struct {
		const char *text;
		uint32_t size;
	} cases[] = {{"0,40,41,42\n40,0,41,42\n41,41,0,42\n42,42,42,0\n", 4},
	    {",40,100\n40,,100\n100,100,\n", 3}, {"5\n40,40\n40,40,5\n", 4},
	    {"30\n40,30\n50,40,30\n", 4}, {"0,,,\n10,0,,\n20,30,0,\n", 3},
	    {",,\n10,0,\n20,30,0\n", 3}, {"0\n1,40\n2,40,40\n3,40,40,40\n", 4}};
	struct matrix matrix;
	struct error error;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_true(read_matrix(cases[i].text, &matrix, &error));
		assert_int_equal(matrix.size, cases[i].size);
	}
}

static void
check_packages(const struct model_machine *machine, uint32_t packages)
{
	struct topology topology = model_topology(machine);

	assert_int_equal(topology.package_count, packages);
	topology_free(&topology);
}

static void
check_shape(const struct model_machine *machine, uint32_t cores, uint32_t clusters)
{
	struct topology topology = model_topology(machine);

	assert_int_equal(topology.core_count, cores);
	assert_int_equal(
	    machine->cpus[topology.cpus[machine->cpu_count - 1].number].cluster + 1, clusters);
	topology_free(&topology);
}

TEST(a_noisy_matrix_gives_back_its_machine)
{
	static const struct {
		const char *name;
		uint32_t cores, clusters;
	} shapes[] = {{"graviton2", 64, 1}, {"altra", 80, 40}, {"i9-12900k", 16, 1},
	    {"xeon-8275cl", 48, 2}, {"epyc-7601", 64, 16}};
	struct random random = {1};
	struct error error;

	for (size_t i = 0; i < COUNT_OF(shapes); i++) {
		struct model_machine described, inferred;

		assert_true(model_machine_load(&described, shapes[i].name, &error));
		assert_non_null(described.source);
		struct matrix matrix = matrix_new(described.cpu_count);

		for (uint32_t a = 0; a < matrix.size; a++)
			for (uint32_t b = 0; b < a; b++)
				*matrix_at(&matrix, a, b) = *matrix_at(&matrix, b, a) =
				    (float)(model_latency_ns(&described, a, b) *
					(0.9 + 0.2 * random_uniform(&random)));
		model_machine_of_matrix(&inferred, matrix, "noisy");
		check_shape(&described, shapes[i].cores, shapes[i].clusters);
		check_shape(&inferred, shapes[i].cores, shapes[i].clusters);
	}
}

TEST(noise_makes_no_siblings_among_a_few_cores)
{
	static const struct {
		const char *text;
		uint32_t cores;
	} cases[] = {
	    {",,,\n22,,,\n26,25,,\n27,26,25,\n", 4}, {",,,\n8,,,\n26,25,,\n27,26,8,\n", 2}};
	struct model_machine machine;
	struct matrix matrix;
	struct error error;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_true(read_matrix(cases[i].text, &matrix, &error));
		model_machine_of_matrix(&machine, matrix, "few");
		check_shape(&machine, cases[i].cores, 1);
	}
}

static struct matrix
matrix_of_description(const char *text)
{
	struct model_machine machine;
	struct error error;

	assert_true(model_machine_load(&machine, scratch_file(text, strlen(text)), &error));
	const struct matrix matrix = matrix_new(machine.cpu_count);

	for (uint32_t a = 0; a < matrix.size; a++)
		for (uint32_t b = 0; b < matrix.size; b++)
			*matrix_at(&matrix, a, b) = (float)model_latency_ns(&machine, a, b);
	return matrix;
}

TEST(no_one_stray_reading_changes_cores_or_packages)
{
	static const struct {
		const char *description;
		uint32_t cores, packages;
	} shapes[] = {{"cores: 4\nsmt-cores: 4\nwithin-core: 5ns\nwithin-package: 16ns", 4, 1},
	    {"cores: 6\npackages: 2\nwithin-package: 45ns\nbetween-packages: 130ns", 12, 2},
	    {"cores: 8\nwithin-package: 80ns", 8, 1}};
	static const float errors[] = {0.35F, 0.65F, 2};

	for (size_t i = 0; i < COUNT_OF(shapes) * COUNT_OF(errors); i++) {
		const size_t shape = i / COUNT_OF(errors);

		for (uint32_t other = 1; other < 8; other++) {
			const struct matrix matrix =
			    matrix_of_description(shapes[shape].description);
			struct model_machine machine;

			*matrix_at(&matrix, other, 0) = *matrix_at(&matrix, 0, other) *=
			    errors[i % COUNT_OF(errors)];
			model_machine_of_matrix(&machine, matrix, "stray");
			check_packages(&machine, shapes[shape].packages);
			struct topology topology = model_topology(&machine);

			assert_int_equal(topology.core_count, shapes[shape].cores);
			topology_free(&topology);
		}
	}
}

TEST(tiles_are_no_packages_unless_the_user_says_so)
{
	struct model_machine machine;
	struct error error;

	model_machine_of_matrix(&machine,
	    matrix_of_description(
		"cores: 8\ncores-a-cluster: 2\nwithin-cluster: 45ns\nwithin-package: 115ns"),
	    "tiles");
	check_shape(&machine, 8, 4);
	check_packages(&machine, 1);
	assert_false(model_machine_set_packages(&machine, 3, &error));
	assert_true(model_machine_set_packages(&machine, 4, &error));
	check_packages(&machine, 4);
}

TEST(published_matrices_give_their_cores_and_clusters)
{
	static const struct {
		const char *path;
		uint32_t cores, clusters, packages;
	} shapes[] = {{"latency/graviton2.csv", 64, 1, 1}, {"latency/graviton3.csv", 64, 1, 1},
	    {"latency/intel-i9-12900k.csv", 16, 1, 1}, {"latency/xeon-w9-3475x.csv", 36, 1, 1},
	    {"latency/xeon-8275cl-2s.csv", 48, 2, 2}, {"latency/xeon-e5-2695v4-2s.csv", 36, 2, 2},
	    {"latency/xeon-e5-2630v4-2s.csv", 20, 2, 2}, {"latency/xeon-e5-2690-2s.csv", 16, 2, 2},
	    {"latency/ampere-altra-q80-30-monolithic.csv", 80, 1, 1},
	    {"latency/epyc-7601-2s.csv", 64, 16, 2}};

	for (size_t i = 0; i < COUNT_OF(shapes); i++) {
		char *const path = test_data_path(shapes[i].path);
		struct model_machine machine;
		struct matrix matrix;
		struct error error;

		assert_true(matrix_read(&matrix, fopen(path, "r"), path, &error));
		model_machine_of_matrix(&machine, matrix, path);
		check_shape(&machine, shapes[i].cores, shapes[i].clusters);
		check_packages(&machine, shapes[i].packages);
		free(path);
	}
}

TEST(a_bad_description_names_its_fault)
{
	static const char *const cases[][2] = {
	    {"cores: 8\nwithin-pakage: 40ns\n", ":2: unknown key 'within-pakage'; did you mean"},
	    {"cores: 8\nwithin-package: 40\n", ":2: within-package: '40' needs one of the units"},
	    {"cores: 8\ncores: 4\n", ":2: cores is given twice"},
	    {"cores: 8\n", "needs 'within-package'"},
	    {"cores: 8\nwithin-package: 40ns\nwithin-core: 5ns\n", "'within-core' has no effect"},
	    {"costs: sky\n", ":1: costs: unknown CPU family 'sky'"},
	    {"hint_ns: 1us\n", ":1: hint_ns: it needs a number of ns"},
	    {"matrix: m.csv\ncores: 8\n", "'cores' has no effect when 'matrix' is given"},
	    {"cores: 4096\npackages: 2\n", "over 4096 CPUs"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct model_machine machine;
		struct error error;

		assert_false(model_machine_load(
		    &machine, scratch_file(cases[i][0], strlen(cases[i][0])), &error));
		assert_contains(error.message, cases[i][1]);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(every_form_of_a_matrix_reads_alike),
	    cmocka_unit_test(a_bad_matrix_is_refused_by_line),
	    cmocka_unit_test(a_noisy_matrix_gives_back_its_machine),
	    cmocka_unit_test(noise_makes_no_siblings_among_a_few_cores),
	    cmocka_unit_test(latencies_are_not_taken_for_headings_or_a_diagonal),
	    cmocka_unit_test(no_one_stray_reading_changes_cores_or_packages),
	    cmocka_unit_test(tiles_are_no_packages_unless_the_user_says_so),
	    cmocka_unit_test(published_matrices_give_their_cores_and_clusters),
	    cmocka_unit_test(a_bad_description_names_its_fault),
	};

	return RUN_TESTS(tests);
}
