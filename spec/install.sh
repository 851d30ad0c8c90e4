#!/bin/sh
# Installs the rock three ways, each into a fresh tree, and uses it from another directory.
# The last is built without libdw.
# The system's copies of the dependencies stand in for a rocks server.
set -eu

project=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/server" "$work/elsewhere"
export LUAROCKS_CONFIG="$project/rockspec/debian.lua"

rocks() {
  luarocks --lua-version=5.4 --only-server="$work/server" "$@" >"$work/log" 2>&1 || {
    cat "$work/log"
    exit 1
  }
}

try() (
  cd "$work/elsewhere"
  rm -f ./*
  echo 'local function spin() for _ = 1, 1000 do end end spin()' >script.lua
  "$work/$1/bin/profkit" record -o recorded.pb.gz script.lua
  "$work/$1/bin/profkit" html recorded.pb.gz -o report.html
  grep -q spin report.html
  eval "$(luarocks --lua-version=5.4 --tree "$work/$1" path)"
  lua5.4 -e 'assert(require("profkit").load("recorded.pb.gz"):callers("=spin")[1])'
  echo "Installed and used: $1"
)

# try_perf_data TREE TEXT: what the command says of a recording must have that text.
try_perf_data() {
  "$work/$1/bin/profkit" "$project/spec/fixtures/perf_data/dwarf" --symbols "$project/spec/fixtures/elf" 2>&1 |
    grep -q "$2"
}

rocks make --tree "$work/from-checkout"
try from-checkout
try_perf_data from-checkout middle

# A parser that is a rock of its own detects its files once it is installed.
(cd examples/self_profiling && rocks make --tree "$work/from-checkout")
(cd "$work/elsewhere" && "$work/from-checkout/bin/profkit" "$project/examples/self_profiling/page.json") |
  grep -q '(self_profiling, stacks)'
echo "Installed and used: an extension"

cd "$work"
rocks pack --tree "$work/from-checkout" profkit
rocks install --tree "$work/from-packed-rock" "$work"/profkit-scm-1.*.rock
try from-packed-rock

# A repository of the working tree, so that what is tested need not have been committed.
mkdir profkit
cp -R "$project/Makefile" "$project/csrc" "$project/lua" profkit
git -C profkit init -q
git -C profkit add .
git -C profkit -c user.name=test -c user.email=test@example.invalid commit -qm test
sed "s|git+file://\.|git+file://$work/profkit|" "$project/rockspec/profkit-scm-1.rockspec" >profkit-scm-1.rockspec
export LIBDW=no
rocks build --tree "$work/from-git-url" profkit-scm-1.rockspec
try from-git-url
try_perf_data from-git-url "unless it is built with libdw"
