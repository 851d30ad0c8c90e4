local helper = require "spec.support.helper"
local pk = require "profkit"

local function profile(path)
  return ("events: Ir\nfl=%s\nfn=f\n2 70\nfi=inline.h\n9 5\nfe=%s\n2 10\nfn=g\n8 12\n0 3\n"):format(
    path,
    path
  )
end
local SOURCE = "one\n\ttwo\27\nthree\nfour\nfive\nsix\nseven\neight\n"

describe("lines", function()
  it("gives self cost by line, in inlined files too", function()
    local p = assert(pk.parse(profile "a.c"))
    assert.same({
      { file = "a.c", line = 2, name = "f", self = 80 },
      { file = "inline.h", line = 9, name = "f", self = 5, inlined_in = "a.c" },
    }, { table.unpack(p:line_costs "=f") })
    assert.same({ 3, 3 }, { #p:line_costs(), p:line_costs().without_line })
    assert.matches("matches no function", p:line_costs("nothing").warnings[1])
    local folded = helper.stacks { a = 1 }
    assert.matches("does not say on which lines", helper.failure(folded.line_costs, folded))
  end)

  it("annotates the source, through a prefix map", function()
    local dir <close> = helper.directory()
    dir:file("src/a.c", SOURCE)
    local text = pk.parse(profile "/build/7/a.c")
      :report("lines", { source = dir.path, source_map = "/build/7=src", context = 1 })
    assert.matches(
      [[
/build/7/a.c: 92 (92.0%)

                          1  one
           80  80.0%      2          two\x1b
                          3  three
                        ...
                          7  seven
           12  12.0%      8  eight

No source for 1 file]],
      text,
      1,
      true
    )
  end)

  it("reads nothing from outside the directory", function()
    local dir <close> = helper.directory()
    local secret = dir:file("src-secret/a.c", SOURCE)
    dir:file("src/keep", "")
    helper.shell(("ln -s %s %s"):format(secret, dir:file "src/link.c"))
    for _, path in ipairs { secret, "../src-secret/a.c", "link.c", "file://" .. secret } do
      local text = pk.parse(profile(path)):report("lines", { source = dir:file "src" })
      assert.matches(":2 ", text)
      assert.not_matches("three", text)
    end
  end)

  it("names the --source that would find the files that exist elsewhere", function()
    local dir <close> = helper.directory()
    local a, b = dir:file("lib/x/a.c", SOURCE), dir:file("lib/xy/b.c", SOURCE)
    dir:file("here/keep", "")
    local sources, lib = pk.sources(dir:file "here"), select(3, pk.system.inspect(dir:file "lib"))
    assert.equal(("--source %s would find them"):format(lib), sources:advice { a, b })
    assert.equal(("--source %s/x would find 1 of them"):format(lib), sources:advice { a, "/no.c" })
    assert.equal("see --source and --source-map", sources:advice { dir:file("lib/key.pem", "") })
    local text = pk.parse(profile(a)):report("lines", { source = dir:file "here" })
    assert.matches(("--source %s/x would find"):format(lib), text, 1, true)
  end)

  it("warns of source that is newer than the profile", function()
    local dir <close> = helper.directory()
    local path = dir:file("profile", profile "a.c")
    dir:file("a.c", SOURCE)
    for date, warnings in pairs { ["2001-01-01"] = 1, ["2099-01-01"] = 0 } do
      helper.shell(("touch -d %s %s"):format(date, path))
      assert.equal(
        warnings,
        #select(2, helper.report(pk.load(path), "lines", { source = dir.path }))
      )
    end
  end)
end)

describe("a line that calls C functions", function()
  it("has one row, with the cost that its listing shows", function()
    local builder = pk.builder()
    local caller = builder:at(builder:fn { name = "f", file = "a.lua", line = 1 }, 2)
    local format = builder:fn { name = "string.format", module = "[C]" }
    builder:stack({ caller }, 16, { line = 2 })
    builder:stack({ caller, format }, 5, { line = 2, file = "a.lua" })
    builder:stack({ caller, format, "(garbage collector)" }, 3, { line = 2, file = "a.lua" })
    local p = assert(builder:finish())
    local rows = p:rows "lines"
    assert.same({ 1, "f", 24, 24 }, { #rows, rows[1].name, rows[1].self, rows[1].total })
    assert.equal(5, p:rows("lines", { of = "=string.format" })[1].self)
  end)
end)
