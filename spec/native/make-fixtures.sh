#!/bin/sh
# Records the committed perf.data files anew, with what `perf script` says of each.
set -eu
fixtures=$PWD/spec/fixtures
cd spec/native
cc -O1 -g -fno-omit-frame-pointer -nostdlib -static -Wl,-n,--build-id -fdebug-prefix-map="$PWD"=/src \
  tiny.c -o "$fixtures/elf/tiny"
cp "$fixtures/elf/tiny" /tmp/tiny
trap 'rm -f /tmp/tiny /tmp/tiny.data' EXIT

record() {
  name=$1
  shift
  env -i "$(command -v perf)" record -q -N -e cpu-clock:u -c 2000000 --no-bpf-event "$@" -o /tmp/tiny.data /tmp/tiny
  perf script -i /tmp/tiny.data --no-inline -F comm,tid,time,period,event,ip,sym,dso >"$fixtures/perf_data/expected/$name"
  # Keeps the build ids, the architecture and the events' names, and drops what describes the machine.
  lua5.4 - "$fixtures/perf_data/$name" <<'LUA'
local bytes = io.open("/tmp/tiny.data", "rb"):read "a"
local start, size, _, _, present = ("<i8i8i8i8i8"):unpack(bytes, 41)
local kept = present & (1 << 2 | 1 << 6 | 1 << 12 | 1 << 27)
local at, sections = start + size + 1, {}
for feature = 0, 63 do
  if present >> feature & 1 == 1 then
    local offset, length = ("<i8i8"):unpack(bytes, at)
    sections[#sections + 1] = kept >> feature & 1 == 1 and bytes:sub(offset + 1, offset + length) or nil
    at = at + 16
  end
end
local index, offset = "", start + size + 16 * #sections
for _, section in ipairs(sections) do
  index, offset = index .. ("<i8i8"):pack(offset, #section), offset + #section
end
io.open(arg[1], "wb")
  :write(bytes:sub(1, 72), ("<i8"):pack(kept), bytes:sub(81, start + size), index, table.concat(sections))
  :close()
LUA
}

mkdir -p "$fixtures/perf_data/expected"
record frame-pointers -g
record dwarf --call-graph dwarf,128
record compressed -g -z --buildid-mmap
