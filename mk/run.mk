# The first thing to try, and what the tests of the examples and reports need.

TEST_PACKAGES += libuv1-dev libjansson-dev

.PHONY: run
run:
	$(call need,$(BUILD_PACKAGES))
	@$(call build,run,-DBUILD_TESTING=OFF -DTAKT_EXAMPLES=ON,example_agent)
	@$(BUILD)/run/examples/agent
