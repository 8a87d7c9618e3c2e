#!/bin/sh
# Usage: unpack-postgres.sh FOLDER
# Unpacks Debian's PostgreSQL and PgBouncer into FOLDER, with the libraries that they need and this
# machine lacks. Nothing is installed, so no service is left behind, and root is not needed.
set -eu

mkdir -p "$(dirname "$1")"
folder=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
exec 9>"$folder.lock"
flock 9
[ ! -d "$folder" ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "The store's tests need PostgreSQL's server and PgBouncer: install them." >&2
    exit 1
fi

work=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
cd "$work"
mkdir -p lists/partial cache root

# Package lists of its own, since the machine's may be missing or old. Root stays root for the
# download, because apt's own user may not be able to reach this folder.
apt() {
    tool=$1
    shift
    LC_ALL=C "apt-$tool" -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" \
        -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=1 "$@"
}

echo "Unpacking PostgreSQL and PgBouncer into $folder" >&2
apt get -qq update
server=$(apt cache depends postgresql | sed -n 's/^ *Depends: \(postgresql-[0-9]*\)$/\1/p')
: "${server:?apt knows no PostgreSQL server}"
# LLVM and Z3 serve only the just-in-time compiler, and Perl only Debian's cluster scripts.
libraries=$(apt get --simulate --no-install-recommends install "$server" pgbouncer |
    awk '$1 == "Inst" && $2 ~ /^lib/ && $2 !~ /llvm|z3|perl/ && $3 !~ /^\[/ { print $2 }')
# shellcheck disable=SC2086 # a list of words
apt get -qq download "$server" pgbouncer $libraries
for package in ./*.deb; do
    dpkg -x "$package" root
done
rm -rf root/usr/lib/postgresql/*/lib/bitcode root/usr/share/doc root/usr/share/locale
mv root "$folder"
