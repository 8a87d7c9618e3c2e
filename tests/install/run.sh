#!/bin/sh
# Adopts takt by each route of docs/install.md, from programs outside the checkout.
# Usage: run.sh BUILD_FOLDER VERSION, after `make package amalgamation`.
set -eu

checkout=$PWD
made=$(realpath "$1")
version=$2
major=${version%%.*}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r tests/install/consumer "$work"
cd "$work"

fail() {
    echo "$*" >&2
    exit 1
}

# expect WHAT WANTED FOUND
expect() {
    [ "$2" = "$3" ] || fail "$1: wanted '$2', found '$3'"
}

# dynamic TAG FILE prints the values of a tag of the dynamic section, on one line.
dynamic() {
    objdump -p "$2" | awk -v tag="$1" '$1 == tag { print $2 }' | xargs
}

source_archive_installs_with_the_users_flags() {
    tar -xf "$made/package/takt-$version.tar.gz"
    cmake -S "takt-$version" -B plain -DCMAKE_INSTALL_PREFIX="$work/first" \
        -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_C_FLAGS='-O1 -DUSERS_FLAG'
    grep '"command"' plain/compile_commands.json >commands
    expect "commands without the flags" "" "$(grep -v -e '-O1 -DUSERS_FLAG' commands)"
    expect "commands that override them" "" "$(grep -E -e '-O2|-Werror' commands)"
    cmake --build plain
    cmake --install plain
    # All that follows uses a moved prefix, and cannot lean on the sources.
    mv first moved
    rm -r plain "takt-$version"
}

shared_libraries_have_sonames_and_export_only_takt_names() {
    for name in libtakt libtakt-store; do
        expect soname "$name.so.$major" "$(dynamic SONAME "moved/lib/$name.so")"
        nm -D --defined-only "moved/lib/$name.so" >exports
        expect "other exports of $name" "" "$(grep -v ' T takt_' exports)"
        nm -g --defined-only "moved/lib/$name.a" | awk 'NF == 3' >exports
        expect "other names in $name.a" "" "$(grep -vE ' (takt|tk)_' exports)"
    done
    expect "needs of libtakt" libc.so.6 "$(dynamic NEEDED moved/lib/libtakt.so)"
}

# shellcheck disable=SC2046 # pkg-config prints lists of words
link_by_pkg_config() {
    export PKG_CONFIG_PATH="$1/pkgconfig"
    expect version "$version" "$(pkg-config --modversion takt)"
    cc consumer/use_takt.c -o shared $(pkg-config --cflags --libs takt)
    expect needs "libtakt.so.$major libc.so.6" "$(dynamic NEEDED shared)"
    LD_LIBRARY_PATH=$1 ./shared
    cc -static consumer/use_takt.c -o static $(pkg-config --static --cflags --libs takt)
    ./static
    cc consumer/use_store.c -o shared $(pkg-config --cflags --libs takt-store)
    LD_LIBRARY_PATH=$1 ./shared
    # Debian's libpq cannot be linked statically, so only takt's own libraries are.
    cc consumer/use_store.c -o static $(pkg-config --static --cflags --libs takt-store |
        sed -E 's/-l(takt[a-z-]*)/-l:lib\1.a/g')
    ./static
}

pkg_config_works_from_a_moved_prefix() {
    link_by_pkg_config "$work/moved/lib"
}

# build_consumer FOLDER CMAKE_OPTION...
build_consumer() {
    tree=$1
    shift
    cmake -S consumer -B "$tree" "$@"
    cmake --build "$tree"
    ctest --test-dir "$tree" --output-on-failure
    expect tests "Total Tests: 4" "$(ctest --test-dir "$tree" -N | tail -n 1)"
    grep '"command".*/consumer/use_' "$tree/compile_commands.json" >commands
    expect "leaked flags" "" "$(grep -oE ' -([DUWOfg]|std)[^ ]*|-I[^ ]*/src ' commands)"
    expect "build type" "CMAKE_BUILD_TYPE:STRING=" "$(grep ^CMAKE_BUILD_TYPE: "$tree/CMakeCache.txt")"
}

find_package_works_from_a_moved_prefix() {
    build_consumer found -DCMAKE_PREFIX_PATH="$work/moved" -DTAKT_WANTED="$version"
    if cmake -S consumer -B found -DTAKT_WANTED=$((major + 1)); then
        fail "a later major version was found"
    fi
}

fetch_content_brings_only_the_libraries() {
    build_consumer fetched -DTAKT_URL="file://$checkout" -DTAKT_TAG="$(git -C "$checkout" rev-parse HEAD)"
    expect "other code" "" "$(grep '"file".*takt-src/' fetched/compile_commands.json | grep -v takt-src/src/)"
    cmake --install fetched --prefix "$work/users"
    [ ! -e users ] || fail "takt installed itself with the user's project"
}

amalgamation_builds_with_one_command() {
    mkdir single
    cp "$made/amalgamation/takt.c" "$made/amalgamation/takt.h" consumer/use_takt.c single
    cd single
    cc -DAMALGAMATED use_takt.c takt.c -pthread
    ./a.out
}

deb_holds_the_libraries_the_command_and_the_manual() {
    deb=$(echo "$made"/package/takt_"$version"_*.deb)
    dpkg-deb --field "$deb" Depends | grep libc6
    dpkg-deb --extract "$deb" root
    link_by_pkg_config "$work/root/usr/lib/$(cc -print-multiarch)"
    root/usr/bin/takt --version | grep -F "$version"
    MANPATH=$work/root/usr/share/man man takt_after | grep takt_after
}

routes=0
for check in \
    source_archive_installs_with_the_users_flags \
    shared_libraries_have_sonames_and_export_only_takt_names \
    pkg_config_works_from_a_moved_prefix \
    find_package_works_from_a_moved_prefix \
    fetch_content_brings_only_the_libraries \
    amalgamation_builds_with_one_command \
    deb_holds_the_libraries_the_command_and_the_manual; do
    echo "$check"
    # Not in a condition, where the shell would ignore -e.
    set +e
    (set -e; "$check") >"$work/log" 2>&1
    status=$?
    set -e
    [ $status = 0 ] || fail "$(cat "$work/log")"
    routes=$((routes + 1))
done
echo "install: $routes checks passed"
