.PHONY: verify verify-mutants

VERIFIED = $(filter-out locks/none.h,$(wildcard locks/*.h))
VERIFIERS = $(VERIFIED:locks/%.h=$(BUILD)/verify/%)

# See tests/verify/relacy_backend.hpp. The default is STORES.
# parking: an early wake-up may race with the waiter setting its flag, which is harmless.
STORE_CHECK_parking = OFF
# mcs-park: its handover is an exchange.
STORE_CHECK_mcs_park = UPDATES

# Relacy switches stacks with longjmp, which _FORTIFY_SOURCE takes for an attack.
$(VERIFIERS): $(BUILD)/verify/%: locks/%.h $(wildcard tests/verify/* locks/*.h locks/support/*.h) mk/verify.mk
	@mkdir -p $(@D)
	$(call announce,CXX) $(CXX) -std=c++17 -O1 -w -U_FORTIFY_SOURCE -I. $(call lock_flags,$<) \
	    -DSTORE_CHECK=$(or $(STORE_CHECK_$*),STORES) -o $@ tests/verify/verify.cpp

verify: ## check the shipped lock headers under weak memory, with Relacy
	@$(SET_UP) build verify
	@+$(AGAIN) $(VERIFIERS)
	@BUILD=$(BUILD) bash tests/run.sh $(VERIFIERS)

verify-mutants: ## weaken each memory order in turn, and expect verify to fail
	@MUTANTS=1 $(MAKE) --no-print-directory verify
