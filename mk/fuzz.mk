.PHONY: fuzz

FUZZ_SECONDS ?= 60
FUZZERS = $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))

$(addprefix $(BUILD)/tests/fuzz/,$(FUZZERS)): %: %.o $(filter-out %/cli/main.o,$(OBJECTS))
	$(call announce,LD) $(LINK) -fsanitize=fuzzer -o $@ $^ $(LINK_LIBS)

fuzz: ## run libFuzzer on every parser, for FUZZ_SECONDS each
	@$(SET_UP) build test fuzz
	@+$(AGAIN) CC=clang CFLAGS='-O1 -g1' BUILD=$(BUILD)/fuzz SANITIZE=fuzzer-no-link,address,undefined \
	    LOCK_HEADERS=locks/ticket.h $(addprefix $(BUILD)/fuzz/tests/fuzz/,$(FUZZERS))
	@for name in $(FUZZERS); do \
	    at=$(BUILD)/fuzz/$$name; mkdir -p $$at-corpus; \
	    $(BUILD)/fuzz/tests/fuzz/$$name -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=20 \
	        -artifact_prefix=$$at- $$at-corpus tests/data bench/model/machines 2> $$at.log || { tail -n 40 $$at.log; exit 1; }; \
	    echo "$$name: $$(tail -n 1 $$at.log)"; \
	done
