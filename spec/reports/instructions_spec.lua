local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local perf = require "spec.support.perf_data"
local pk = require "profkit"

-- As objdump has it: leaf is at 40010c, and its loop, which is the inlined spin, from 400111 to 40012a.
local TINY = "spec/fixtures/elf/tiny"
local ID = helper.shell("readelf -n " .. TINY):match "Build ID: (%x+)"
local LEAF = { 0x40010c, 0x400111, 0x400118, 0x40011b, 0x400122, 0x400126, 0x40012a, 0x40012c }
local it_reads = pk.symbolizer()._has_libdw and it or pending

local function costs_of(profile, options)
  local costs = {}
  for _, row in ipairs(profile:rows("instructions", options or { limit = 0 })) do
    costs[row.address] = row.self ~= 0 and (costs[row.address] or 0) + row.self
      or costs[row.address]
  end
  return costs
end

--- From a list of { stack, offset, cost }.
local function built(mapping, samples, options)
  local builder = pk.builder(options)
  for _, sample in ipairs(samples) do
    local instruction = sample[2] and builder:instruction { mapping = mapping, offset = sample[2] }
    builder:stack(sample[1], sample[3], { instruction = instruction or nil })
  end
  return assert(builder:finish())
end

describe("the instructions of a profile", function()
  local GONE = { path = "/home/me/gone", build_id = "ab" }
  local SAMPLES =
    { { { "a", "b" }, 0x10, 1 }, { { "b" }, 0x10, 2 }, { { "a" }, -1, 4 }, { { "a" }, false, 8 } }

  it("are a column of addresses, whether given one by one or as a column", function()
    local builder = pk.builder()
    local handles = {
      builder:instruction { mapping = GONE, offset = 0 },
      false,
      builder:instruction { mapping = GONE, relative = math.mininteger },
      builder:instruction { mapping = { path = "/other" }, virtual = 64 },
    }
    builder:samples { node = builder:node(nil, "a"), cost = 1, instruction = pk.column(handles) }
    assert.same({
      { mapping = GONE, offset = 0 },
      nil,
      { mapping = GONE, relative = math.mininteger },
      { mapping = { path = "/other" }, virtual = 64 },
    }, builder:finish():columns("samples").instruction:list())
  end)

  it("are not kept unless they are needed", function()
    assert.equal(3, built(GONE, SAMPLES, { needs = {} }):columns("samples").count)
    assert.equal(4, built(GONE, SAMPLES):columns("samples").count)
  end)

  it("survive filters, merges and saved files, and keep builds apart", function()
    local p = built(GONE, SAMPLES)
    assert.same({ [0x10] = 1, [-1] = 4 }, costs_of(p:focus "=a"))
    assert.same({ [-1] = 4 }, costs_of(p:hide "=b":focus "=a"))
    local other = built({ path = GONE.path, build_id = "cd" }, { { { "b" }, 0x10, 16 } })
    local merged = assert(pk.parse(assert(pk.merge { other, p, p }):report "profkit"))
    local rows = merged:rows "instructions"
    assert.same(
      { 16, 8, 6, 16 },
      { rows[1].self, rows[2].self, rows[3].self, rows.without_address }
    )
    assert.matches("/home/me/gone .* so it is not disassembled", rows.warnings[1])
  end)

  it("lose a directory that replace_text removes, and nothing else", function()
    local p = built(GONE, SAMPLES)
    assert.equal(p, p:replace_text("\u{80}", string.reverse))
    local builder = pk.builder()
    local fn = builder:fn { name = "f", module = GONE.path }
    builder:stack({ fn }, 1, { instruction = builder:instruction { mapping = GONE, offset = 5 } })
    local moved = builder:finish():replace_text("/home/me/", function(text)
      return (text:gsub("/home/me/", ""))
    end)
    local row = assert(pk.parse(moved:report "profkit")):rows("instructions")[1]
    assert.same({ 5, "gone" }, { row.address, row.module })
  end)

  it("are none where a handle is some other string", function()
    local builder = pk.builder()
    builder:stack({ "a" }, 1, { instruction = builder:labels { key = "value" } })
    builder:stack({ "a" }, 2, { instruction = builder:instruction { mapping = GONE, offset = 5 } })
    local p = assert(pk.parse(builder:finish():report "profkit"))
    local rows = p:rows "instructions"
    assert.same({ 1, 2, 1 }, { #rows, rows[1].self, rows.without_address })
  end)

  it("come from callgrind's positions, which may be relative", function()
    local text = parsing.fixture "callgrind/instr-jumps-inline.callgrind"
    local plain = assert(pk.parse(text))
    assert.matches("needs", helper.failure(plain.rows, plain, "instructions"))
    local p = assert(pk.parse(text, { needs = { "instructions", "lines" } }))
    -- stylua: ignore
    assert.same({
      [0x11a0] = 4, [0x11a4] = 3, [0x11a9] = 10,
      [0x1240] = 9, [0x124c] = 300, [0x1252] = 60, [0x1257] = 201, [0x12c0] = 600,
    }, costs_of(p))
    assert.same({ [0x11a0] = 4, [0x11a4] = 3, [0x11a9] = 10 }, costs_of(p, { of = "=main" }))
  end)

  it("come from pprof's innermost locations", function()
    local p = assert(pk.load "spec/fixtures/pprof/run-1.pb.gz")
    local by_name = {}
    for _, row in ipairs(p:rows("instructions", { limit = 0 })) do
      by_name[row.name] = (by_name[row.name] or 0) + row.self
    end
    for _, fn in ipairs(p:functions()) do
      assert.equal(fn.self, by_name[fn.name] or 0)
    end
  end)

  it("change no export", function()
    local path = "spec/fixtures/pprof/run-1.pb.gz"
    local whole, coarse =
      assert(pk.load(path)), assert(pk.load(path, { needs = { "time", "lines" } }))
    for _, name in ipairs { "pprof", "callgrind", "speedscope", "html" } do
      assert.equal(coarse:report(name), whole:report(name), name)
    end
  end)

  it("are refused, with the way to record them, where there are none", function()
    local p = assert(pk.parse "events: Ir\nfn=main\n1 5\n")
    assert.matches("--dump-instr=yes", helper.failure(p.rows, p, "instructions"), 1, true)
  end)
end)

describe("the report instructions", function()
  local MAPPING = { path = TINY, build_id = ID }
  local SAMPLES = {
    { { "middle", "leaf", "spin" }, 0x122, 5 },
    { { "middle", "leaf", "spin" }, 0x111, 3 },
    { { "middle" }, 0x135, 2 }, -- one less than a return address
    { { "middle" }, 0x131, 2 },
  }

  it_reads("ranks instructions, each with the addresses within it", function()
    local rows = built(MAPPING, SAMPLES):rows "instructions"
    assert.same({ "sub $0x1,%rax", 5, 0x400122 }, { rows[1].text, rows[1].self, rows[1].address })
    assert.same({ "call 40010c <leaf>", 4, 15 }, { rows[2].text, rows[2].self, rows[2].line })
    assert.same({ 3, {} }, { #rows, rows.warnings })
  end)

  it_reads("lists a whole function with what was inlined into it, and not what it calls", function()
    local p, addresses = built(MAPPING, SAMPLES), {}
    for i, row in ipairs(p:rows("instructions", { of = "=leaf" })) do
      addresses[i] = row.address
    end
    assert.same(LEAF, addresses)
    assert.same({ [0x400111] = 3, [0x400122] = 5 }, costs_of(p, { of = "=leaf" }))
    assert.same({ [0x400131] = 4 }, costs_of(p, { of = "=middle" }))
    for _, row in ipairs(p:rows("instructions", { of = "=spin" })) do
      assert.equal("spin", row.name)
    end
    assert.matches("matches no function", p:rows("instructions", { of = "=none" }).warnings[1])
  end)

  it_reads("disassembles no other build", function()
    local rows = built({ path = TINY, build_id = "ab" }, SAMPLES):rows "instructions"
    assert.same({ 0x122, 5 }, { rows[1].address, rows[1].self, rows[1].text })
    assert.matches("has another build id", rows.warnings[1])
  end)

  it_reads(
    "reads perf.data, with --symbols and without objdump, whatever a file is called",
    function()
      local dir <close> = helper.directory()
      dir:file("-v", helper.read(TINY))
      local path = dir:file(
        "perf.data",
        perf.pipe {
          perf.event(1, 0),
          perf.map(1, 1, 0x7000, 0x1000, 0, "/gone/-v", ID),
          perf.sample { ip = 0x7122, time = 2, cost = 3 },
          perf.sample { 0x9000, time = 3, cost = 1 },
        }
      )
      local command = helper.command("instructions", path, "--symbols", dir.path, "--as", "csv")
      assert.matches('3,4194594,"sub $0x1,%rax"', helper.shell(command), 1, true)
      helper.shell(("ln -s $(which lua5.4 lua5.5 lua env) %s"):format(dir.path))
      local output, said = helper.shell(("PATH=%s %s"):format(dir.path, command))
      assert.matches("\n3,4194594,,", output)
      assert.matches("objdump, from binutils, is not installed", said)
    end
  )
end)
