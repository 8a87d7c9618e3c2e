# Coverage of src/ by the tests, on both back ends.

# Assertions are compiled out, and nothing is inlined, so that each branch of the source counts
# once. The explorer compiles the same lines to other branches, and is left out.
coverage_options := -DTAKT_ASSERTIONS=OFF -DTAKT_SKIP_TESTS=explore \
    -DCMAKE_C_FLAGS='-O0 --coverage -fprofile-update=atomic -Dalways_inline=unused' \
    -DCMAKE_EXE_LINKER_FLAGS=--coverage

.PHONY: coverage coverage-report

coverage:
	$(call need,$(TEST_PACKAGES))
	$(call build,coverage/linux,$(coverage_options))
	$(call build,coverage/portable,$(coverage_options) -DTAKT_PORTABLE=ON)
	find $(BUILD)/coverage -name '*.gcda' -delete
	$(call run_tests,coverage/linux)
	$(call run_tests,coverage/portable)
	@$(MAKE) coverage-report

coverage-report:
	$(call need,gcovr)
	@mkdir -p $(BUILD)/coverage/html
	@gcovr --root . --filter src/ -j $(JOBS) --fail-under-line 95 --fail-under-branch 90 \
	    --html-details $(BUILD)/coverage/html/index.html --branches --txt --print-summary \
	    $(BUILD)/coverage

SLOW_CHECKS += coverage
