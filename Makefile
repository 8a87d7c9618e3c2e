# A thin front for CMake. Each file in mk/ adds the targets of one job.

BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

# $(call need,PACKAGE...) installs the Debian packages that are missing.
need = @scripts/need-packages.sh $(1)
# $(call build,TREE,CMAKE_OPTIONS,TARGET...) configures $(BUILD)/TREE and builds in it.
build = cmake -S . -B $(BUILD)/$(1) --log-level=WARNING $(2) && \
        cmake --build $(BUILD)/$(1) -j $(JOBS) $(if $(3),--target $(3))

# Files in mk/ append their targets here: quick ones run in CI, slow ones in check-all.
QUICK_CHECKS :=
SLOW_CHECKS :=

.DEFAULT_GOAL := all
include $(wildcard mk/*.mk)

.PHONY: all test clean
all:
	$(call build,release,-DBUILD_TESTING=OFF)

test:
	$(call need,build-essential cmake pkg-config check)
	$(call build,test,-DBUILD_TESTING=ON)
	ctest --test-dir $(BUILD)/test --output-on-failure -j $(JOBS)

clean:
	rm -rf $(BUILD)
