#include "measure/host/system.h"
#include "measure/host/topology.h"
#include "measure/window.h"
#include "tests/support/unit.h"

TEST(the_tightest_cgroup_quota_is_found)
{
	assert_near(cgroup_cpu_quota("tests/data/cgroup-v2"), 1.5, 1e-9);
	assert_near(cgroup_cpu_quota("tests/data/cgroup-v1"), 0.5, 1e-9);
	assert_true(isinf(cgroup_cpu_quota("tests/data/no-such-root")));
}

TEST(a_guest_is_known_by_its_firmware)
{
	assert_string_equal(guest_hypervisor("tests/data/ec2-guest"), "Amazon EC2");
	assert_string_equal(guest_hypervisor("tests/data/ec2-metal"), "none");
	assert_null(guest_hypervisor("tests/data/chromebook"));
	assert_null(guest_hypervisor("tests/data/no-such-root"));
}

static bool
has_count(const uint32_t *counts, size_t count, uint32_t wanted)
{
	for (size_t i = 0; i < count; i++)
		if (counts[i] == wanted)
			return true;
	return false;
}

static void
check_placement(const struct topology *topology, enum placement_policy policy)
{
	const struct placement placement = placement_by_policy(topology, policy);
	bool *const seen = new_array(bool, topology->cpu_count);
	uint32_t counts[MAX_AUTO_COUNTS];
	const size_t count = placement_auto_counts(&placement, placement.count, counts);

	for (uint32_t i = 0; i < topology->cpu_count; i++) {
		const ptrdiff_t index =
		    topology_find(topology, placement.cpus[i].number) - topology->cpus;

		assert_false(seen[index]);
		seen[index] = true;
	}
	assert_int_equal(count, placement.count < 16 ? placement.count : 16);
	assert_true(has_count(counts, count, 1) && has_count(counts, count, placement.count));
	if (policy == PLACE_CORES) {
		assert_true(has_count(counts, count, topology->core_count));
		assert_true(
		    has_count(counts, count, topology->core_count / topology->package_count));
	}
	free(seen);
}

TEST(placements_use_each_cpu_once_and_auto_has_the_edges)
{
	struct random random = {1};

	for (int i = 0; i < 40; i++) {
		const uint32_t packages = 1 + random_below(&random, 4),
			       nodes = 1 + random_below(&random, 3);
		const uint32_t cores = 1 + random_below(&random, 25),
			       siblings = 1 + random_below(&random, 4);
		char *const source = string_format(
		    "pack:%u numa:%u core:%u pu:%u", packages, nodes, cores, siblings);
		struct topology topology;
		struct error error;

		assert_true(topology_load(&topology, source, &error));
		assert_int_equal(topology.node_count, packages * nodes);
		assert_false(topology.can_pin);
		for (int policy = 0; policy < PLACEMENT_POLICY_COUNT; policy++)
			check_placement(&topology, policy);
		topology_free(&topology);
		free(source);
	}
}

/* Time is ours here: UINT64_MAX - 1 is past any real deadline. */
TEST(a_window_waits_for_all_and_counts_only_its_own_turns)
{
	const uint64_t late_ns = UINT64_MAX - 1, hour_ns = UINT64_C(3600000000000);
	struct thread_state first = {0}, second = {0};
	struct thread_state *const thread_states[] = {&first, &second};
	struct window window;

	window_init(&window, thread_states, 2, (struct window_times){1, 1, hour_ns});
	window_arrive(&window, &first);
	first.ops = 5000;
	window_tick(&window, late_ns);
	assert_false(window.opened);

	window_arrive(&window, &second);
	window_tick(&window, late_ns);
	first.ops += 199;
	window_tick(&window, late_ns);
	assert_false(window.closed);

	second.ops += 1;
	window_tick(&window, late_ns);
	assert_true(window.closed);
	assert_int_equal(window.end.ops - window.start.ops, 200);
	assert_false(window_poll(&first));
	window_free(&window);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(the_tightest_cgroup_quota_is_found),
	    cmocka_unit_test(a_guest_is_known_by_its_firmware),
	    cmocka_unit_test(placements_use_each_cpu_once_and_auto_has_the_edges),
	    cmocka_unit_test(a_window_waits_for_all_and_counts_only_its_own_turns),
	};

	return RUN_TESTS(tests);
}
