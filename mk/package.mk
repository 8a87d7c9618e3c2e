# The ways in which takt is delivered, and their checks. docs/install.md describes them.

version = $(shell sed -En 's/^.define TAKT_VERSION_(MAJOR|MINOR|PATCH) +//p' include/takt/takt.h | \
                  paste -sd.)
STORE_PACKAGES := pkg-config libsqlite3-dev libpq-dev libjansson-dev

.PHONY: amalgamation amalgamation-check amalgamation-test package install-test \
        abi-dump abi abi-baseline

amalgamation:
	$(call need,python3)
	scripts/amalgamate.py $(BUILD)/amalgamation

# Shows what separate files hide: a name or macro that two share, and warnings after inlining.
amalgamation-check: amalgamation
	$(call need,$(BUILD_PACKAGES))
	cd $(BUILD)/amalgamation && \
	    cc -std=c11 -Wall -Wextra -Wshadow -Werror -DTAKT_PORTABLE -fsyntax-only takt.c && \
	    cc -Wall -Wextra -Wshadow -Werror -O2 -DNDEBUG -S -o /dev/null takt.c

amalgamation-test: amalgamation
	$(call need,$(TEST_PACKAGES))
	$(call build,amalgamation-test,-DTAKT_AMALGAMATION=$(abspath $(BUILD))/amalgamation)
	$(call run_tests,amalgamation-test)

# The source archive holds what is committed.
package:
	$(call need,$(BUILD_PACKAGES) $(STORE_PACKAGES) doxygen dpkg-dev file git)
	$(call build,deb,-DBUILD_TESTING=OFF -DCMAKE_INSTALL_PREFIX=/usr)
	rm -rf $(BUILD)/package
	cpack --config $(BUILD)/deb/CPackConfig.cmake -B $(BUILD)/package
	rm -r $(BUILD)/package/_CPack_Packages
	git archive --prefix=takt-$(version)/ -o $(BUILD)/package/takt-$(version).tar.gz HEAD
	@ls $(BUILD)/package/*

install-test: package amalgamation
	$(call need,man-db)
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) tests/install/run.sh $(BUILD) $(version)

abi_libraries := libtakt libtakt-store

# Only types that the public headers define are kept, so the baseline is blind to internals.
abi-dump:
	$(call need,$(BUILD_PACKAGES) $(STORE_PACKAGES) abigail-tools)
	$(call build,abi,-DBUILD_TESTING=OFF -DCMAKE_C_FLAGS='-O0 -g',$(subst -,_,$(abi_libraries:lib%=%_shared)))
	for library in $(abi_libraries); do \
	    abidw --headers-dir include/takt --drop-private-types --exported-interfaces-only \
	        --drop-undefined-syms --no-architecture --no-corpus-path --no-comp-dir-path \
	        --no-elf-needed --no-show-locs --short-locs --type-id-style hash \
	        --out-file $(BUILD)/abi/$$library.abi \
	        "$$(find $(BUILD)/abi/src -name $$library.so)" || exit; done

abi: abi-dump
	for library in $(abi_libraries); do \
	    abidiff --no-added-syms --suppressions abi/ignore.txt \
	        abi/$$library.abi $(BUILD)/abi/$$library.abi || exit; done
	tests/install/old-binary.sh $(BUILD)/abi/src
	@echo "abi: $$(cat abi/*.abi | grep -c '<elf-symbol ') functions are as in the baseline"

abi-baseline: abi-dump
	cp $(BUILD)/abi/*.abi abi/

QUICK_CHECKS += amalgamation-check abi
SLOW_CHECKS += amalgamation-test install-test
