# Ways to build the same source differently. Each gets a folder of its own.

empty =
comma = ,
space = $(empty) $(empty)
VARIANT = $(if $(LTO),lto-$(LTO)) $(ATOMICS) $(if $(SPIN_HINT),hint-$(SPIN_HINT))
BUILD ?= build$(if $(strip $(VARIANT)),/$(subst $(space),-,$(strip $(notdir $(CC)) $(VARIANT))))

TARGET_TRIPLE := $(shell $(CC) -dumpmachine 2>/dev/null)
IS_ARM64 = $(filter aarch64% arm64%,$(TARGET_TRIPLE))
IS_APPLE = $(findstring apple,$(TARGET_TRIPLE))$(findstring macos,$(TARGET_TRIPLE))
IS_CLANG := $(shell $(CC) -dM -E -x c /dev/null 2>/dev/null | grep -w __clang__)

# expect VARIABLE,CHOICES
expect = $(if $(filter-out $2,$($1)),$(error $1=$($1) is not on offer with $(CC) for $(TARGET_TRIPLE); $(if $2,use one of: $(strip $2),leave it out)))

$(call expect,ATOMICS,$(if $(IS_ARM64),lse llsc $(if $(IS_APPLE),,outline)))
ATOMICS_lse = -march=armv8.1-a
# On macOS clang assumes an M1, and uses its LSE whatever -march says.
ATOMICS_llsc = $(if $(IS_APPLE),-mcpu=generic )-march=armv8-a -mno-outline-atomics
ATOMICS_outline = -march=armv8-a -moutline-atomics

$(call expect,SPIN_HINT,$(if $(IS_ARM64),yield isb wfe,pause) none)
HINT_isb = -DLB_HINT_ISB
HINT_wfe = -DLB_HINT_WFE
HINT_none = -DLB_HINT_NONE

ifeq ($(LTO)$(IS_CLANG),thin)
$(error ThinLTO needs clang: install clang and lld, and add CC=clang)
endif
$(call expect,LTO,none full thin)
LTO_full = $(if $(IS_CLANG),-flto=full,-flto=auto)
LTO_thin = -flto=thin

VARIANT_FLAGS = $(ATOMICS_$(ATOMICS)) $(HINT_$(SPIN_HINT)) $(LTO_$(LTO))
# Apple's linker reads clang's bitcode itself.
VARIANT_LDFLAGS = $(if $(and $(IS_CLANG),$(LTO_$(LTO))),$(if $(findstring apple,$(TARGET_TRIPLE)),,-fuse-ld=lld))

$(call expect,STATIC,$(if $(findstring apple,$(TARGET_TRIPLE)),,1))
STATIC_LDFLAGS = $(if $(STATIC),-static -Wl$(comma)--wrap=dlopen)

CHECK_ATOMICS = $(if $(ATOMICS),sh mk/check_atomics.sh $(ATOMICS) $(CC) $(CPPFLAGS) $(CODE_FLAGS),true)
CHECK_LTO = $(if $(LTO_$(LTO)),echo 'int main(void) { return 0; }' | $(LINK) -x c -o $(BUILD)/lto-check - || \
    { echo "$(CC) cannot link with LTO=$(LTO); install $(if $(IS_CLANG),lld of the same version as clang,binutils and gcc's LTO plugin)" >&2; exit 1; },true)
