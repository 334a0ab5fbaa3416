/* The values that options take. */
#include <string.h>

#include "base/alloc.h"
#include "base/choice.h"
#include "base/units.h"
#include "cli/lists.h"

int
LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	char *const text = memcpy(new_array(char, size + 1), bytes, size);
	const struct placement placement = {(struct cpu[2]){{0}}, 2};
	struct numbers times = {0}, counts = {0};
	uint32_t *cpus = NULL, *threads = NULL;
	size_t cpu_count = 0, thread_count = 0;
	struct error error;
	double percent;

	parse_time_list(text, NS_PER_S, &times, &error);
	parse_count_list(text, 4096, &counts, &error);
	parse_cpu_list(text, &cpus, &cpu_count, &error);
	parse_thread_list(text, &placement, 2, &threads, &thread_count, &error);
	parse_percent(text, &percent, &error);
	choose("placement", text, PLACEMENT_NAMES, PLACEMENT_POLICY_COUNT, NULL, &error);
	free(string_printable(text));
	free(times.items);
	free(counts.items);
	free(cpus);
	free(threads);
	free(text);
	return 0;
}
