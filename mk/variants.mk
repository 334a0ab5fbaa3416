# Ways to build the same source differently.

TARGET_TRIPLE := $(shell $(CC) -dumpmachine 2>/dev/null)
IS_ARM64 = $(filter aarch64% arm64%,$(TARGET_TRIPLE))

ATOMICS_lse = -march=armv8.1-a
ATOMICS_llsc = -march=armv8-a -mno-outline-atomics
ATOMICS_outline = -march=armv8-a -moutline-atomics
ifneq ($(ATOMICS),)
$(if $(ATOMICS_$(ATOMICS)),,$(error ATOMICS=$(ATOMICS) is unknown; use lse, llsc or outline))
$(if $(IS_ARM64),,$(error ATOMICS is for arm64, and $(CC) builds for $(TARGET_TRIPLE)))
endif

VARIANT_FLAGS = $(ATOMICS_$(ATOMICS))
