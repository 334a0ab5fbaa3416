# How the program is built.

# C11 names its whole-number constants with enum, so they do meet floating point.
WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
    $(if $(IS_CLANG),-Wno-enum-float-conversion)
# libdw names the call sites in the profiles of exec.
LIBDW := $(if $(STATIC),,$(shell $(PKG_CONFIG) --exists libdw 2>/dev/null && echo libdw))
# libmd has SHA-256. The BSDs have it in their base systems, which pkg-config doesn't know.
IS_FREEBSD = $(findstring freebsd,$(TARGET_TRIPLE))
LIBMD = $(if $(IS_FREEBSD)$(findstring openbsd,$(TARGET_TRIPLE)),,libmd)
LIBRARIES = hwloc jansson $(LIBMD) $(LIBDW)
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null))
LIBRARY_LIBS := $(filter-out -ludev,$(shell $(PKG_CONFIG) --libs $(if $(STATIC),--static) $(LIBRARIES) 2>/dev/null))

# What shapes the code. Results files record it.
CODE_FLAGS = $(strip $(CFLAGS) $(VARIANT_FLAGS) $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -DONE_CODE_OFFSET))
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -pthread -Ibench -Ilocks -I. -I$(BUILD) $(LIBRARY_CFLAGS) $(CPPFLAGS) \
    $(if $(CAN_PRELOAD),-DHAS_PRELOAD) $(if $(STATIC),-DSTATIC_PROGRAM) $(if $(SANITIZE),-DSANITIZED_PROGRAM) $(if $(LIBDW),-DHAS_LIBDW)
# Units don't get these, since the checker and the model would take the counters for a lock's memory.
COVERAGE_FLAGS = $(if $(COVERAGE), -O0 --coverage)
# Line numbers are enough for a backtrace, and compile faster. CFLAGS=-g2 gives a debugger the rest.
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(WERROR) $(CODE_FLAGS)$(if $(filter -g,$(CFLAGS)), -g1)$(COVERAGE_FLAGS) -MMD -MP
LINK = $(CC) $(CODE_FLAGS)$(COVERAGE_FLAGS) $(VARIANT_LDFLAGS) -pthread $(or $(STATIC_LDFLAGS),-rdynamic) $(LDFLAGS)
LINK_LIBS = $(LIBRARY_LIBS) $(if $(IS_FREEBSD),-lmd) $(UNIT_LIBS) $(if $(findstring linux,$(TARGET_TRIPLE)),-ldl)

ifeq ($(V),1)
announce =
else
announce = @echo '  $(progress)$1 $@';
endif
# Only a first build knows how many steps it has.
ifeq ($(wildcard $(BUILD)/flags)$(filter-out all,$(MAKECMDGOALS)),)
progress = $(eval STEPS_BEGUN += x)[$(words $(STEPS_BEGUN))/$(words $(sort $(OBJECTS) $(UNITS) $(PARTS)) lockbench)]$(space)
endif
quoted = '$(subst ','\'',$1)'

include mk/units.mk

SOURCES = $(filter-out $(UNIT_TEMPLATES) bench/exec/preload/%,$(wildcard bench/*/*.c bench/*/*/*.c plot/*.c))
EMBEDDED = $(wildcard plot/*.gp plot/*.css bench/model/machines/*.txt) $(UNIT_SOURCES) $(filter %.so,$(UNITS))
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded_files.o $(filter %.o,$(UNITS))

$(BUILD)/lockbench: $(OBJECTS) $(BUILD)/contents
	$(call announce,LD) $(LINK) -o $@ $(OBJECTS) $(LINK_LIBS)

# Targets are listed, since make 3.81 takes the first pattern that fits, and not the closest.
$(SOURCES:%.c=$(BUILD)/%.o): $(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(call announce,CC) $(COMPILE) -c -o $@ $<

$(BUILD)/embedded_files.o: mk/embed.sh $(EMBEDDED) $(BUILD)/flags $(BUILD)/contents
	@sh mk/embed.sh $(BUILD) $(EMBEDDED) > $(@:.o=.c)
	$(call announce,CC) $(COMPILE) -fno-lto -fno-sanitize=all -c -o $@ $(@:.o=.c)

$(addprefix $(BUILD)/bench/,measure/host/facts.o compile/catalogue.o compile/recipe.o): $(BUILD)/build_info.h

# These three change only when their contents do, and then rebuild what depends on them.
replace_if_changed = cmp -s $@.new $@ && rm $@.new || mv $@.new $@

$(BUILD)/flags: FORCE
	@CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' sh mk/packages.sh check build
	@mkdir -p $(@D)
	@{ $(CC) --version; printf '%s\n' $(call quoted,$(COMPILE) $(LINK) $(LINK_LIBS)); } > $@.new
	@cmp -s $@.new $@ || $(CHECK_ATOMICS)
	@cmp -s $@.new $@ || $(CHECK_LTO)
	@$(replace_if_changed)

$(BUILD)/contents: FORCE
	@mkdir -p $(@D)
	@echo $(OBJECTS) $(EMBEDDED) > $@.new; $(replace_if_changed)

$(BUILD)/build_info.h: FORCE
	@mkdir -p $(@D)
	@TARGET_TRIPLE='$(TARGET_TRIPLE)' sh mk/build_info.sh $(call quoted,$(strip $(CODE_FLAGS) $(CPPFLAGS))) '$(ATOMICS)' \
	    '$(firstword $(CC))' '$(LOCK_HEADERS)' '$(WORKLOAD_HEADERS)' > $@.new; $(replace_if_changed)

.PHONY: FORCE
FORCE:

-include $(shell find $(BUILD)/bench $(BUILD)/plot $(BUILD)/parts $(BUILD)/tests -name '*.d' 2>/dev/null)
# A source that has moved since the last build only makes its object out of date, as -MP does for headers.
bench/%.c: ;
