# The tests under clang's sanitizers.

.PHONY: asan tsan

asan: sanitizers := address,undefined
tsan: sanitizers := thread

asan tsan:
	$(call need,$(TEST_PACKAGES) clang libclang-rt-dev llvm)
	$(call build,$@,-DCMAKE_C_COMPILER=clang -DTAKT_SANITIZE=$(sanitizers) -DCMAKE_C_FLAGS='-O1 -g')
	scripts/sanitized.sh $(call run_tests,$@)

# By the environment, since C++ is enabled only where a test needs it.
asan tsan: export CXX := clang++
