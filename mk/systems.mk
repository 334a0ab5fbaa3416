# Tests on other systems than this one: a newer Debian, and a machine with many CPUs.
.PHONY: test-debian13 test-guest

# These take long, and depend little on the compiler, libc, gnuplot or the user's rights. units.bats needs every unit.
NOT_ON_DEBIAN13 = $(patsubst %,tests/cli/%.bats,check explain failures hangs method orders readers release set_up simulate starvation timings tuning units waiting)
DEBIAN13_TESTS = $(or $(TESTS),$(filter-out $(NOT_ON_DEBIAN13) $(CHECKER_TESTS),$(wildcard tests/cli/*.bats)))

test-debian13: ## run command-line tests as an ordinary user on Debian 13, with Ubuntu's flags; needs root
	@sh mk/debian13.sh $(BUILD)/debian13 sh -c 'PATH=$$PWD/tests/debian13:$$PATH exec "$$@"' - \
	    make test CFLAGS='-O1 -g1' WERROR=-Werror LEFT_OUT='$(SELDOM_RUN)' TESTS='$(DEBIAN13_TESTS)'

test-guest: ## run machine, run, check and exec in a qemu guest with 2 sockets, SMT and 2 NUMA nodes
	@$(SET_UP) build exec test guest
	@+$(AGAIN) all
	@sh mk/guest.sh $(BUILD)/guest $(BUILD)/lockbench tests/guest/commands.sh
	@BUILD=$(BUILD) bash tests/run.sh tests/guest/guest.bats
