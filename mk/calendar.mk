# Fuzzing of the expression parser and the zone reader, for this many seconds each.

FUZZ_SECONDS ?= 10

.PHONY: fuzz fuzz-long

fuzz:
	$(call need,build-essential cmake pkg-config check tzdata clang libclang-rt-dev)
	$(call build,fuzz,-DCMAKE_C_COMPILER=clang -DTAKT_FUZZ=ON,fuzz_expression fuzz_zone)
	tests/fuzz/run.sh $(BUILD)/fuzz/tests/fuzz/fuzz_expression $(FUZZ_SECONDS)
	tests/fuzz/run.sh $(BUILD)/fuzz/tests/fuzz/fuzz_zone $(FUZZ_SECONDS)

fuzz-long:
	$(MAKE) fuzz FUZZ_SECONDS=600

QUICK_CHECKS += fuzz
