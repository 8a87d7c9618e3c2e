# Durable jobs. Their tests are part of `make test`; scripts/postgres.sh provides the servers.

TEST_PACKAGES += libsqlite3-dev libpq-dev libjansson-dev

OCCURRENCES ?= 10000
store_soak = env OCCURRENCES=$(OCCURRENCES) CK_RUN_CASE=soak CK_DEFAULT_TIMEOUT=0 \
             $(BUILD)/test/tests/store/test_store

.PHONY: store-soak

store-soak:
	$(call need,$(TEST_PACKAGES))
	$(call build,test,,test_store)
	$(store_soak)
	scripts/postgres.sh run $(store_soak)

SLOW_CHECKS += store-soak

# As with a peer, the benchmark goes on without a library that cannot be installed.
.PHONY: store-bench-packages
bench-build: store-bench-packages
store-bench-packages:
	-$(call need,libsqlite3-dev libpq-dev)
