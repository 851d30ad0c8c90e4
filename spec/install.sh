#!/bin/sh
# install.sh SOURCE_ROCK: installs the rock four ways, each into a fresh tree, and uses it from
# another directory. The system's copies of the dependencies stand in for a rocks server.
set -eu

project=$PWD
source_rock=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/server" "$work/elsewhere"
export LUAROCKS_CONFIG="$project/rockspec/debian.lua"
quickly="CFLAGS=-O0"

rocks() {
  luarocks --lua-version=5.4 --only-server="$work/server" "$@" >"$work/log" 2>&1 || {
    cat "$work/log"
    exit 1
  }
}

# same PATH COPY: the copy has every file, and may have more.
same() { ! LC_ALL=C diff -r -q "$project/$1" "$2" 2>&1 | grep -v "^Only in $2"; }

try() (
  tree=$work/$1
  cd "$work/elsewhere"
  rm -f ./*
  echo 'local function spin() for _ = 1, 1000 do end end spin()' >script.lua
  "$tree/bin/profkit" record -o recorded.pb.gz script.lua
  "$tree/bin/profkit" html recorded.pb.gz -o report.html
  grep -q spin report.html

  rock=$(luarocks --lua-version=5.4 --tree "$tree" show --rock-dir profkit)
  for path in README.md CHANGELOG.md LICENSE docs examples; do same $path "$rock/$path"; done
  same lua/profkit "$tree/share/lua/5.4/profkit"
  same lua/meta "$tree/share/lua/5.4/profkit/meta"
  "$tree/bin/profkit" help --man | cmp - "$rock/man/man1/profkit.1"
  "$tree/bin/profkit" completion bash | cmp - "$rock/completions/profkit.bash"
  "$tree/bin/profkit" completion zsh | cmp - "$rock/completions/_profkit"
  "$tree/bin/profkit" completion fish | cmp - "$rock/completions/profkit.fish"

  eval "$(luarocks --lua-version=5.4 --tree "$tree" path)"
  lua5.4 -e 'assert(require("profkit").load("recorded.pb.gz"):callers("=spin")[1])'
  echo "Installed and used: $1"
)

# try_perf_data TREE TEXT: what the command says of a recording must have that text.
try_perf_data() {
  "$work/$1/bin/profkit" "$project/spec/fixtures/perf_data/dwarf" --symbols "$project/spec/fixtures/elf" 2>&1 |
    grep -q "$2"
}

modules() { ls "$1"/profkit; }

rocks make --tree "$work/from-checkout"
try from-checkout
try_perf_data from-checkout middle
[ "$(modules "$work/from-checkout/lib/lua/5.4")" = "$(modules build/lib)" ]

# A parser that is a rock of its own detects its files once it is installed.
(cd examples/self_profiling && rocks make --tree "$work/from-checkout")
(cd "$work/elsewhere" && "$work/from-checkout/bin/profkit" "$project/examples/self_profiling/page.json") |
  grep -q '(self_profiling, stacks)'
echo "Installed and used: an extension"

cd "$work"
rocks pack --tree "$work/from-checkout" profkit
rocks install --tree "$work/from-binary-rock" "$work"/profkit-*.rock
try from-binary-rock

# copy_library NAME HEADER: puts the system's library under a prefix of its own.
copy_library() {
  mkdir -p "$1/include" "$1/lib"
  cp "/usr/include/$2" "$1/include"
  cp -L "$(cc -print-file-name="lib$1.so")" "$(cc -print-file-name="lib$1.so.1")" "$1/lib"
}
# loads_copy TREE NAME
loads_copy() { ldd "$work/$1/lib/lua/5.4/profkit/core.so" | grep -q "$work/$2/lib/lib$2.so"; }

copy_library zstd zstd.h
rocks install --tree "$work/from-source-rock" "$source_rock" $quickly ZSTD_DIR="$work/zstd"
try from-source-rock
loads_copy from-source-rock zstd

# A repository of the packed source, so that what is tested need not have been committed.
# This one is built without libdw, ncurses or libedit.
unzip -q "$source_rock" -d repository
mkdir profkit
tar -xzf repository/*.tar.gz -C profkit --strip-components=1
git -C profkit init -q
git -C profkit add .
git -C profkit -c user.name=test -c user.email=test@example.invalid commit -qm test
sed -i "s|url = \".*\"|url = \"git+file://$work/profkit\"|" repository/*.rockspec
copy_library z zlib.h
export LIBDW=no NCURSES=no LIBEDIT=no
rocks build --tree "$work/from-git-url" repository/*.rockspec $quickly ZLIB_DIR="$work/z"
try from-git-url
try_perf_data from-git-url "unless it is built with libdw"
[ "$(modules "$work/from-git-url/lib/lua/5.4")" = core.so ]
loads_copy from-git-url z
