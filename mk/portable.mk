.PHONY: test-portable objects

# All the source, compiled: each lock and each workload, but not each pair of them.
objects: $(SOURCES:%.c=$(BUILD)/%.o) $(filter-out $(BUILD)/parts/inline.%,$(PARTS)) \
    $(filter $(BUILD)/parts/inline.ticket.% %.counter.o,$(PARTS))

QUICK_BUILD = $(AGAIN) CFLAGS=-O1 WERROR=-Werror
MUSL_SYSROOT = $(BUILD)/musl-sysroot
musl_build = PKG_CONFIG_LIBDIR=$(abspath $(MUSL_SYSROOT))/lib/pkgconfig $(QUICK_BUILD) CC=musl-gcc BUILD=$(BUILD)/$1

# The musl libraries' headers serve, and have no C library beside them.
zig_build = PKG_CONFIG_LIBDIR=$(abspath $(MUSL_SYSROOT))/lib/pkgconfig $(QUICK_BUILD) CC="$$zig cc -target $2" \
    CFLAGS=-O0\ -fno-sanitize=undefined BUILD=$(BUILD)/$1 CPPFLAGS=-DONE_CODE_OFFSET $3 objects

test-portable: ## run with musl, static and with the fallbacks; compile for macOS and FreeBSD
	@$(SET_UP) build plot test portable
	@sh mk/musl_sysroot.sh $(MUSL_SYSROOT)
	@+$(AGAIN) all
	@+$(call musl_build,musl) CPPFLAGS=-DONE_CODE_OFFSET LEFT_OUT='$(SELDOM_RUN)' all
	@+$(QUICK_BUILD) BUILD=$(BUILD)/generic STATIC=1 CPPFLAGS='-DONE_CODE_OFFSET -DLB_GENERIC_SYSTEM' $(DEFAULT_WORKLOADS_ALONE) all
	@+zig=$$(sh mk/tool.sh $(BUILD)/tools zig=0.15.2) && \
	    $(call zig_build,macos,aarch64-macos.15.0) && $(call zig_build,freebsd,x86_64-freebsd)
	@BUILD=$(BUILD) bash tests/run.sh $(wildcard tests/portable/*.bats)
	@BUILD=$(BUILD)/musl CC=musl-gcc bash tests/run.sh $(addprefix tests/cli/,explain.bats own_lock.bats workloads.bats)
