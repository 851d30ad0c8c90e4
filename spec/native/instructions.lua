--- Costs by instruction, compared with those of perf annotate, pprof -disasm and Valgrind's own counts.
--- `make test-native` runs this. Where perf may not record, its part is pending.

local helper = require "spec.support.helper"
local pk = require "profkit"

local SOURCES = helper.shell("pwd"):match "[^\n]*" .. "/spec/native/"
local dir = helper.directory()
local run = helper.runner(dir)

local can_record = select(
  3,
  helper.shell(("perf record -N -e cpu-clock -o %s true"):format(dir:file "trial"))
) == 0
local it_records = can_record and it or pending

local function record(flags, command)
  run("perf record -q -N -F 4000 -e cpu-clock %s -o perf.data %s", flags, command)
  return assert(pk.load(dir:file "perf.data"))
end

local function costs_of(rows)
  local costs = {}
  for _, row in ipairs(rows) do
    costs[row.address] = row.self
  end
  return costs
end

local function first_word(text)
  return text:match "%S+"
end

local function assert_agrees_with_annotate(profile, symbol, name)
  local text =
    run("perf annotate --stdio --no-source --show-total-period --no-demangle -s %s", symbol)
  local costs, operations, sum = {}, {}, 0
  for cost, digits, operation in text:gmatch "\n *(%d+) +: +(%x+): +(%S+)" do
    costs[tonumber(digits, 16)], operations[tonumber(digits, 16)] = tonumber(cost), operation
    sum = sum + tonumber(cost)
  end
  assert(sum > 0, text)
  local rows = profile:rows("instructions", { of = "=" .. (name or symbol) })
  assert.same(costs, costs_of(rows))
  for _, row in ipairs(rows) do
    assert.equal(operations[row.address], first_word(row.text))
  end
end

describe("instructions", function()
  teardown(function()
    local _ <close> = dir
  end)

  for _, case in ipairs {
    { "-O2 -g -fno-omit-frame-pointer", "-g" },
    { "-O2 -g -no-pie", "--call-graph dwarf,1024" },
    { "-O1", "" },
  } do
    it_records(("equal perf annotate's, built with %s"):format(case[1]), function()
      run("cc -O2 -g -shared -fPIC -DLIBRARY %swork.c -o libwork.so", SOURCES)
      run("cc %s -pthread %swork.c -o work -ldl", case[1], SOURCES)
      local profile = record(case[2], "./work ./libwork.so")
      for _, symbol in ipairs { "in_thread", "after_exec", "in_library", "compare" } do
        assert_agrees_with_annotate(profile, symbol)
      end
      assert(profile:write(dir:file "saved.profkit"))
      assert_agrees_with_annotate(assert(pk.load(dir:file "saved.profkit")), "in_library")
    end)
  end

  it_records(
    "are found in C++ by demangled names, where all the cost is in inlined code",
    function()
      helper.write(
        dir:file "spin.cc",
        [[
      volatile long sink;
      namespace n {
      inline __attribute__((always_inline)) void turn() { for (long i = 0; i < 1e8; i++) sink = i; }
      __attribute__((noinline)) void spin(int) { turn(); }
      }
      int main(int count, char **) { n::spin(count); }
    ]]
      )
      run "c++ -O2 -g spin.cc -o spin"
      local profile = record("", "./spin")
      assert_agrees_with_annotate(profile, "_ZN1n4spinEi", "n::spin(int)")
      local sum = 0
      for _, row in ipairs(profile:rows("instructions", { of = "=n::turn()" })) do
        assert.equal("n::turn()", row.name)
        sum = sum + row.self
      end
      assert.equal(profile:functions():where("=n::turn()")[1].self, sum)
    end
  )

  it_records("split a stripped program into the functions that it had", function()
    run("cc -O2 -g -shared -fPIC -DLIBRARY %swork.c -o libwork.so", SOURCES)
    run("cc -O2 -pthread %swork.c -o whole -ldl && strip whole -o stripped", SOURCES)
    local stripped = record("", "./stripped ./libwork.so")
    local costs, expected = {}, {}
    for _, row in ipairs(stripped:functions():where "[stripped+") do
      costs[row.name] = row.self
    end
    run "mkdir -p named && cp whole named/stripped"
    local named = assert(pk.load(dir:file "perf.data", { symbols = dir:file "named" }))
    for start, name in run("nm whole"):gmatch "(%x+) [tT] (%S+)" do
      for _, row in ipairs(named:functions():where("=" .. name)) do
        local is_own = row.module == dir:file "stripped" and not name:find "^_"
        expected[("[stripped+0x%x]"):format(tonumber(start, 16))] = is_own and row.self or nil
      end
    end
    local count = 0
    for name, cost in pairs(expected) do
      assert.equal(cost, costs[name], name)
      count = count + 1
    end
    assert.is_true(count >= 4)
  end)

  it("equal those of go tool pprof -disasm", function()
    helper.write(
      dir:file "main.go",
      [[
      package main

      import ("os"; "runtime/pprof")

      var sink uint64

      func mix(x uint64) uint64 { return (x ^ x>>31) * 0x9e3779b97f4a7c15 }

      //go:noinline
      func hash(n int) (h uint64) {
        for i := 0; i < n; i++ { h = mix(h+uint64(i)) % 1000003 }
        return h
      }

      func main() {
        file, _ := os.Create("cpu.pb.gz")
        pprof.StartCPUProfile(file)
        for i := 0; i < 100; i++ { sink += hash(1000000) }
        pprof.StopCPUProfile()
      }
    ]]
    )
    run "GOFLAGS=-buildvcs=false CGO_ENABLED=0 go build -o hashing main.go && ./hashing"
    local text = run "go tool pprof -sample_index=samples -disasm 'main.hash' hashing cpu.pb.gz"
    local expected, costs = {}, {}
    for cost, digits in text:gmatch "\n *(%d+) +%d+ +(%x+): " do
      expected[tonumber(digits, 16)] = tonumber(cost)
    end
    assert(next(expected), text)
    local profile = assert(pk.load(dir:file "cpu.pb.gz")):use "samples"
    for _, row in ipairs(profile:rows("instructions", { of = "=main.hash" })) do
      assert.is_string(row.text)
      costs[row.address] = row.self ~= 0 and row.self or nil
    end
    assert.same(expected, costs)
  end)

  it("are counted exactly by callgrind, and are not read from another build", function()
    local source = [[
      volatile long sink;
      __attribute__((noinline)) void spin(long n) { %s for (long i = 0; i < n; i++) sink += i; }
      int main(int count, char **words) { spin(count * 1234); }
    ]]
    helper.write(dir:file "count.c", source:format "")
    run "cc -O1 -g count.c -o count && valgrind -q --tool=callgrind --dump-instr=yes --collect-jumps=yes --callgrind-out-file=out ./count"
    local rows = assert(pk.load(dir:file "out", { needs = { "instructions", "lines" } })):rows(
      "instructions",
      { of = "=spin" }
    )
    local operations, in_loop = {}, 0
    for digits, operation in
      run("objdump --disassemble=spin --no-show-raw-insn count"):gmatch "\n *(%x+):\t(%S+)"
    do
      operations[#operations + 1] = digits .. " " .. operation
    end
    assert.equal(#operations, #rows)
    for i, row in ipairs(rows) do
      assert.equal(operations[i], ("%x %s"):format(row.address, first_word(row.text)))
      assert.is_true(row.self == 1234 or row.self <= 1)
      in_loop = in_loop + (row.self == 1234 and 1 or 0)
    end
    assert.is_true(in_loop >= 4)

    helper.write(dir:file "count.c", source:format "sink = 1 << 20;")
    run "cc -O1 -g count.c -o count"
    for date, cause in pairs { ["-1 hour"] = "may have changed", ["+1 hour"] = "another build" } do
      run("touch -d '%s' out", date)
      local changed = assert(pk.load(dir:file "out", { needs = { "instructions", "lines" } })):rows(
        "instructions",
        { of = "=spin" }
      )
      assert.matches(cause, changed.warnings[1])
      assert.is_nil(changed[1].text)
      assert.equal(rows[1].address, changed[1].address)
    end
  end)
end)
