# The generated reference, and the checks that keep the manual true.

.PHONY: reference docs-check

reference:
	$(call need,$(BUILD_PACKAGES) doxygen)
	$(call build,docs,-DBUILD_TESTING=OFF,reference)
	@echo "Open $(BUILD)/docs/reference/html/files.html"

docs-check: reference
	$(call need,python3 libuv1-dev)
	scripts/check-docs.py $(BUILD)/docs/reference/man/man3

QUICK_CHECKS += docs-check
