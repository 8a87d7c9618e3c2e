#!/bin/sh
# Builds the Check library for a platform that Debian's package does not serve, from that package's
# source. Usage: build-check.sh SOURCE_FOLDER PREFIX CMAKE_OPTION...
set -eu

source=$(realpath -m "$1")
prefix=$(realpath -m "$2")
shift 2
[ ! -e "$prefix/lib/pkgconfig/check.pc" ] || exit 0

# With lists of its own, so that it needs no root and leaves the system's sources alone.
private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$source/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$source/lists" -o Dir::Cache="$source" "$@"
}

if [ ! -d "$source/check" ]; then
    mkdir -p "$source/lists/partial"
    # shellcheck disable=SC2016 # apt's own variables
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
        'Identifier: Packages' "Release: $(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" \
        "Label: $(sed -n 's/^ID=//p' /etc/os-release)" | sort -u >"$source/sources.list"
    private_apt update
    (cd "$source" && private_apt source --download-only check && dpkg-source -q -x check_*.dsc check)
fi

cmake -S "$source/check" -B "$prefix/tree" -Wno-dev --no-warn-unused-cli --log-level=ERROR \
    -DBUILD_TESTING=OFF -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
    -DCMAKE_C_FLAGS=-w "$@" >/dev/null
cmake --build "$prefix/tree" --target install >/dev/null
ln -s libcheck.a "$prefix/lib/libcheck_pic.a" # the name in Debian's check.pc
