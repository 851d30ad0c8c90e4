--- Addresses in spec/fixtures/elf/tiny: 0x122 is in the loop that was inlined in leaf, and 0x135 in
--- middle's call of leaf. Its one segment is loaded from offset 0xe8, at 0x4000e8.

local helper = require "spec.support.helper"
local message = require("spec.support.protobuf").message
local parsing = require "spec.support.parsing"
local pk = require "profkit"

local OPTIONS = { symbols = "spec/fixtures/elf" }
local ID = helper.shell("readelf -n spec/fixtures/elf/tiny"):match "Build ID: (%x+)"
local MAPS = "MAPPED_LIBRARIES:\n00007000-00008000 r-xp 00000000 00:00 5    /gone/tiny\n"

local function addressed(build_id)
  local builder, mapping = pk.builder(), { path = "/gone/tiny", build_id = build_id }
  local caller = builder:address { mapping = mapping, relative = 0x135 - 0xe8 }
  builder:stack({ "main", caller, builder:address { mapping = mapping, offset = 0x122 } }, 3)
  builder:stack({ "other" }, 1)
  return builder:finish()
end

describe("symbolize", function()
  it("names addresses, after filters and merges, with inlined calls and lines", function()
    assert.same({ ["main;0x4d;0x122"] = 3, other = 1 }, helper.folded(addressed(ID)))
    local p = pk.merge({ addressed(ID):focus "=main", addressed(ID) }):symbolize(OPTIONS)
    assert.same(
      { { ["main;middle;leaf;spin"] = 6, other = 1 }, {} },
      { helper.folded(p), p.warnings }
    )
    assert.equal(15, p:line_costs("=middle")[1].line)
  end)

  it("never takes the addresses of one build for another's", function()
    local p = pk.merge({ addressed(ID), addressed "1234" }):symbolize(OPTIONS)
    assert.equal(6, helper.folded(p)["main;0x4d;0x122"])
    assert.matches("symbolize each", p.warnings[1])
    assert.matches("another build id.* 75.0%%", addressed("1234"):symbolize(OPTIONS).warnings[1])
  end)

  it("names a pprof profile's, from the command", function()
    local dir <close> = helper.directory()
    -- stylua: ignore
    local path = dir:file("cpu.pb", message(
      1, message(1, 1, 2, 2), 2, message(1, { 1 }, 2, { 5 }),
      3, message(1, 1, 2, 0x7100, 3, 0x8000, 4, 0x100, 5, 3, 6, 4), 4, message(1, 1, 2, 1, 3, 0x7122),
      6, "", 6, "samples", 6, "count", 6, "/gone/tiny", 6, ID
    ))
    local folded, said = helper.profkit("folded", path)
    assert.equal("0x7122 5\n", folded)
    assert.matches("--symbolize", said, 1, true)
    folded, said = helper.profkit("folded", path, path, "--symbolize", "--symbols", OPTIONS.symbols)
    assert.same({ "leaf;spin 10\n", "" }, { folded, said })
  end)

  it("demangles C++ and both kinds of Rust, and nothing else", function()
    local p = pk.symbolizer():finish(helper.stacks {
      ["_ZN1a1fEi;_ZN1a1b17h0123456789abcdefE;_RNvCs1234_1a1c;f;_Zebra"] = 1,
    })
    assert.same({ ["a::f(int);a::b;a::c;f;_Zebra"] = 1 }, helper.folded(p))
  end)

  it("is not needed to demangle: loading does, in any format", function()
    local p =
      assert(pk.parse "lib`_Z1fv;__ZN1a1fEi;_Z1gv@plt;_Z1hv_[k];_RNvCs1234_1a1c;_Reader 1\n")
    assert.same({ ["lib`f();a::f(int);g()@plt;h()_[k];a::c;_Reader"] = 1 }, helper.folded(p))
    p = assert(pk.parse "events: Ir\nfn=_Z1fv\n1 5\ncfn=_Z1gv\ncalls=2 1\n1 7\nfn=_Z1gv\n1 7\n")
    assert.same({ ["f()"] = 12, ["g()"] = 7 }, helper.by_name(p:functions(), "total"))
  end)

  it("refuses a directory that is not there, and an address that is not one", function()
    local p, builder = addressed(ID), pk.builder()
    assert.matches("takes a directory", helper.failure(p.symbolize, p, { symbols = "/gone" }))
    assert.matches("an address is", helper.failure(builder.address, builder, { offset = 1 }))
  end)
end)

describe("a profile by jemalloc", function()
  local TEXT = parsing.fixture "jemalloc/small"

  it("has its samples scaled up by the chance of each", function()
    local p = assert(pk.parse(TEXT, OPTIONS))
    assert.equal("jemalloc", p.format)
    -- 2 objects of 1024 bytes, sampled every 1024: each stands for 1 / (1 - 1/e) = 1.582.
    assert.same({ ["middle;leaf;spin"] = 3240, middle = 1 << 20 }, helper.folded(p))
    assert.same(
      { 3 + 1, 6480 + (1 << 20) },
      { p:use("inuse_objects").total, p:use("alloc_space").total }
    )
  end)

  it("keeps its addresses for later if the binary is missing", function()
    local p = assert(pk.parse((TEXT:gsub("\n", "\r\n"))))
    assert.matches("/gone/tiny is missing.* cost in inuse_space", p.warnings[1])
    assert.equal(3240, helper.folded(p:symbolize(OPTIONS))["middle;leaf;spin"])
  end)

  it("says if it is cut off or damaged", function()
    assert.matches("cut off", assert(pk.parse(TEXT:match "^(.*)MAPPED")).warnings[1])
    assert.matches(
      "^x:4: expected a stack",
      parsing.refusal("jemalloc", parsing.edited(TEXT, "@ 0x", "@ zz"))
    )
  end)
end)

describe("a profile by gperftools", function()
  it("of the CPU is read in any size and order of words", function()
    for _, word in ipairs { "<I8", ">I8", "<I4", ">I4" } do
      local words = word:rep(13):pack(0, 3, 0, 10000, 0, 7, 3, 0x7122, 0x7122, 0x7136, 0, 1, 0)
      local p = assert(pk.parse(words .. MAPS, OPTIONS))
      assert.same({ "gperftools", { ["middle;leaf;spin"] = 7e7 } }, { p.format, helper.folded(p) })
    end
  end)

  it("puts a stack that stops at the limit of depth under [truncated]", function()
    local function stack(bytes, depth, root)
      return ("1: %d [1: %d] @%s %s\n"):format(bytes, bytes, (" 0x11"):rep(depth - 1), root)
    end
    local header = "heap profile: 3: 7 [3: 7] @ heapprofile\n"
    local stacks = stack(1, 32, "0x11") .. stack(2, 32, "0x21") .. stack(4, 31, "0x21")
    assert.equal(1, assert(pk.parse(header .. stacks .. MAPS)):focus("=[truncated]").total)
  end)

  it("of the heap has exact figures", function()
    local p = assert(pk.parse(parsing.fixture "gperftools/heap", OPTIONS))
    assert.same({ ["middle;leaf;spin"] = 64, middle = 32 }, helper.folded(p))
    assert.equal(5, p:use("alloc_objects").total)
  end)
end)

describe("a binary that shrinks while it is open", function()
  it("does not end the process", function()
    local dir <close> = helper.directory()
    local script = [[
      local open_elf = require("profkit.core").open_elf
      local elf = assert(open_elf(arg[1]))
      assert(io.open(arg[1], "wb")):close()
      elf:describe()
      elf:symbol(0x400122)
      elf:checksum()
      local _ = elf:read_dwarf() and elf:scope_at(0x400122)
    ]]
    local binary = dir:file("tiny", helper.read "spec/fixtures/elf/tiny")
    local command = ("%s/lua %s %s"):format(helper.build, dir:file("s.lua", script), binary)
    assert.same({ "", "", 0 }, { helper.shell(command) })
  end)
end)
