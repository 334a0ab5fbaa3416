.PHONY: test test-slow test-release test-programs test-exec test-docs coverage test-sanitizers test-arm64

TEST_CFLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags cmocka 2>/dev/null))
TEST_LIBS = $(shell $(PKG_CONFIG) --libs cmocka 2>/dev/null)
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
TEST_SUPPORT = $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))

# Broken on purpose, to show that the checks can fail.
FAULTY_OBJECTS = $(BUILD)/parts/lock.leaky.o
$(eval $(call part_rule,lock:tests/faulty/leaky.h:-))

$(BUILD)/tests/%.o: tests/%.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(call announce,CC) $(CC) $(SOURCE_FLAGS) $(TEST_CFLAGS) -Wall -Wextra -Wno-missing-field-initializers \
	    $(CODE_FLAGS) -MMD -MP -c -o $@ $<

# GSL is under the GPL, so only this test links it.
$(BUILD)/tests/unit/stats_test.o: TEST_CFLAGS += $(shell $(PKG_CONFIG) --cflags gsl)
$(BUILD)/tests/unit/stats_test: TEST_LIBS += $(shell $(PKG_CONFIG) --libs gsl)

$(UNIT_TESTS): %: %.o $(TEST_SUPPORT) $(filter-out %/cli/main.o,$(OBJECTS)) $(FAULTY_OBJECTS)
	$(call announce,LD) $(LINK) -o $@ $^ $(TEST_LIBS) $(LINK_LIBS)

$(BUILD)/tests/benchmarks/bare_loop: tests/benchmarks/bare_loop.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(call announce,CC) $(CC) $(SOURCE_FLAGS) $(CODE_FLAGS) -o $@ $<

DEFAULT_WORKLOADS_ALONE = WORKLOAD_HEADERS='bench/workloads/counter.h bench/workloads/fstat.h'
SELDOM_RUN = call/% inline/%.build.so inline/%.table.so

# These plant faults for the order checker. compilers.bats is enough to show that it works on another system.
CHECKER_TESTS = $(patsubst %,tests/cli/%.bats,fixes scale slow_paths stray_writes wait_events)
# These compile much, or search at length. A sanitizer has little to add to them.
SLOW_TESTS = $(addprefix tests/make/,variants.bats units.bats) \
    $(patsubst %,tests/cli/%.bats,orders interposing as_it_is plain_atomics release compilers units) $(CHECKER_TESTS) \
    $(addprefix $(BUILD)/tests/unit/,imports_test litmus_test) \
    $(filter-out %/variants.bats %/units.bats,$(wildcard tests/make/*.bats))
# The longest start first, so that no CPU is idle at the end.
LONG_TESTS = $(patsubst %,tests/cli/%.bats,simulate failures check readers run) \
    $(BUILD)/tests/unit/locks_test
USUAL_TESTS = $(LONG_TESTS) $(filter-out $(LONG_TESTS) $(SLOW_TESTS),$(wildcard tests/cli/*.bats) $(UNIT_TESTS))

test-programs: $(BUILD)/lockbench $(if $(TESTS),$(filter $(addprefix %/,$(notdir $(TESTS))),$(UNIT_TESTS)),$(UNIT_TESTS))

test: ## run the tests; TESTS="..." picks some
	@$(SET_UP) build plot exec test
	@+$(AGAIN) test-programs
	@BUILD=$(BUILD) CC='$(CC)' SANITIZE=$(SANITIZE) bash tests/run.sh $(or $(TESTS),$(USUAL_TESTS))

test-slow: ## run the tests that compile much, or search at length
	@$(MAKE) --no-print-directory test TESTS='$(SLOW_TESTS)'

test-release: ## test that the last release's interfaces and files still work
	@$(SET_UP) build plot exec test
	@+$(AGAIN) all
	@BUILD=$(BUILD) CC='$(CC)' bash tests/stand_ins.sh
	@BUILD=$(BUILD) CC='$(CC)' bash tests/run.sh $(wildcard tests/release/*.bats)

test-exec: ## run kccachetest, sysbench, memcached, pigz and xz under exec
	@$(SET_UP) build exec test programs
	@+$(AGAIN) all
	@BUILD=$(BUILD) bash tests/run.sh tests/programs/real.bats

test-docs: ## run the example commands of the README and docs/
	@$(SET_UP) build plot exec test
	@+$(AGAIN) all
	@BUILD=$(BUILD) CC='$(CC)' bash tests/run.sh $(wildcard tests/docs/*.bats)

coverage: ## run the tests under gcov, and print the share of lines run
	@rm -f $$(find $(BUILD)/coverage -name '*.gcda' 2>/dev/null)
	@$(MAKE) --no-print-directory test COVERAGE=1 CC=gcc BUILD=$(BUILD)/coverage CPPFLAGS=-DONE_CODE_OFFSET \
	    TESTS='$(UNIT_TESTS:$(BUILD)/%=$(BUILD)/coverage/%) $(wildcard tests/cli/*.bats)'
	@sh mk/coverage.sh $(BUILD)/coverage

# These mostly wait, or run a compiler or the model's fibers, or repeat what others show.
NOT_SANITIZED = $(patsubst %,tests/cli/%.bats,check failures hangs method readers set_up simulate starvation)

test-sanitizers: ## run them under ThreadSanitizer, and under ASan with UBSan
	@$(MAKE) --no-print-directory test CFLAGS='-O1 -g1' BUILD=$(BUILD)/asan SANITIZE=address,undefined \
	    LEFT_OUT='$(SELDOM_RUN)' TESTS='$(patsubst $(BUILD)/%,$(BUILD)/asan/%,$(filter-out $(NOT_SANITIZED),$(USUAL_TESTS)))'
	@$(MAKE) --no-print-directory test CFLAGS='-O1 -g1' BUILD=$(BUILD)/tsan SANITIZE=thread \
	    LEFT_OUT='$(SELDOM_RUN) preload/% model-%' \
	    TESTS='$(BUILD)/tsan/tests/unit/locks_test tests/cli/run.bats tests/cli/workloads.bats'

ARM64_SYSROOT ?= $(BUILD)/arm64-sysroot
ARM64_LIBRARIES = $(abspath $(ARM64_SYSROOT))/usr/lib/aarch64-linux-gnu
ARM64_MAKE = PKG_CONFIG_SYSROOT_DIR=$(abspath $(ARM64_SYSROOT)) PKG_CONFIG_LIBDIR=$(ARM64_LIBRARIES)/pkgconfig \
    $(AGAIN) CC=aarch64-linux-gnu-gcc C_INCLUDE_PATH=$(abspath $(ARM64_SYSROOT))/usr/include/aarch64-linux-gnu \
    LDFLAGS=-Wl,-rpath-link,$(ARM64_LIBRARIES)
arm64_build = $(ARM64_MAKE) ATOMICS=$1 CFLAGS=-O1 BUILD=$(BUILD)/arm64-$1 all $(BUILD)/arm64-$1/tests/unit/locks_test

test-arm64: ## cross-build, and run the lock tests and a sweep under qemu
	@$(SET_UP) build plot test arm64
	@sh mk/arm64_sysroot.sh $(ARM64_SYSROOT)
	@+$(AGAIN) all
	@+$(call arm64_build,lse) LEFT_OUT='$(SELDOM_RUN)'
	@+$(call arm64_build,llsc) SPIN_HINT=wfe $(DEFAULT_WORKLOADS_ALONE) LEFT_OUT=call/%
	@+$(ARM64_MAKE) CC='clang --target=aarch64-linux-gnu' CFLAGS=-O1 BUILD=$(BUILD)/arm64-clang PARTIAL=1 LEFT_OUT=inline/% all
	@BUILD=$(BUILD) ARM64_LIBRARIES=$(ARM64_LIBRARIES) bash tests/run.sh $(wildcard tests/arm64/*.bats)
