# The tests on other platforms. All but `portable` are for an x86-64 Debian host.

.PHONY: portable musl i686 aarch64

portable:
	$(call need,$(TEST_PACKAGES))
	$(call build,portable,-DTAKT_PORTABLE=ON)
	$(call run_tests,portable)

platform_packages.musl := musl-tools
platform_options.musl := -DCMAKE_C_COMPILER=musl-gcc

# The kernel runs these programs itself.
platform_packages.i686 := gcc-i686-linux-gnu libc6-dev-i386-cross libc6-i386
platform_options.i686 := -DCMAKE_C_COMPILER=i686-linux-gnu-gcc

platform_packages.aarch64 := gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
platform_options.aarch64 := -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_SYSTEM_NAME=Linux \
    -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64
aarch64: export QEMU_LD_PREFIX := /usr/aarch64-linux-gnu

# These see no library but their own Check, and have no C++ compiler.
musl i686 aarch64: export PKG_CONFIG_LIBDIR = $(abspath $(BUILD))/check/$@/lib/pkgconfig
musl i686 aarch64:
	$(call need,$(TEST_PACKAGES) dpkg-dev $(platform_packages.$@))
	scripts/build-check.sh $(BUILD)/check/source $(BUILD)/check/$@ $(platform_options.$@)
	$(call build,$@,$(platform_options.$@) -DTAKT_SKIP_TESTS='cpp')
	$(call run_tests,$@)

# `make coverage` runs the tests on the portable back end.
SLOW_CHECKS += musl i686 aarch64
