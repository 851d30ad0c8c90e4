local helper = require "spec.support.helper"
local pk = require "profkit"

describe("a .profkit file", function()
  for _, name in ipairs { "calc.perf.gz", "calc.callgrind", "shop.pstats", "cache-100.heaptrack.zst" } do
    it("gives back every field and column of " .. name, function()
      local original = assert(pk.load("examples/profiles/" .. name))
      for _, before in ipairs { original, original:hide("=malloc"):scale(1 / 3) } do
        local after = assert(pk.parse(before:report "profkit"))
        for field, value in pairs(before) do
          if field ~= "format" and field ~= "source" and field ~= "sources" then
            assert.same(value, after[field], field)
          end
        end
        for _, metric in ipairs(before.metrics) do
          local a, b = before:use(metric.name), after:use(metric.name)
          assert.equal(a:top(0):render "csv", b:top(0):render "csv")
          assert.same(a:columns("events").time:list(), b:columns("events").time:list())
          assert.equal(a:columns("lines").total:sum(), b:columns("lines").total:sum())
        end
      end
    end)
  end

  local builder = pk.builder { metrics = { { name = "\255", unit = "ns" } } }
  local address =
    builder:address { mapping = { path = "/gone", build_id = "ab" }, offset = 1 << 60 }
  builder:stack({ "http://host/a?q=1", address }, 7, { time = 5, labels = { k = "v" } })
  builder:cut "it stops"
  local small = builder:finish { command = "app -x", recorded = 1700000000 }
  local bytes = small:report "profkit"

  it("keeps addresses, URLs, that it is cut off, and what was run", function()
    local p = assert(pk.parse(bytes))
    assert.same(
      { "\255", "app -x", 1700000000, true },
      { p.metric, p.command, p.recorded, p.cut.is_certain }
    )
    assert.equal(1 << 60, p:address_of(p:top(1)[1]).offset)
    assert.same({ ["http://host/a?q=1;0x1000000000000000"] = 7 }, helper.folded(p))
  end)

  it(
    "is refused if a function has a self cost beside its samples, whatever its checksums",
    function()
      local flat = helper.read "spec/fixtures/profkit/flat-stored.profkit"
      local core, at, sections = require("profkit.core").saved, 17, {}
      for i = 1, 9 do
        sections[i], at = ("<xxxxxxxxs8xxxx"):unpack(flat, at)
      end
      local function with_self_costs(cells)
        local columns = { "\0\0", "\1\2", "\0\0", "\4\4", "\3\3", "\1\1", cells, "\1\1" }
        sections[7] = "\2" .. ("s1"):rep(8):pack(table.unpack(columns))
        local file = flat:sub(1, 16)
        local checksum = core.checksum(file, 0)
        for _, section in ipairs(sections) do
          local stored = ("<i8s8"):pack(#section, section)
          checksum = core.checksum(stored, checksum)
          file = file .. stored .. ("<I4"):pack(checksum)
        end
        return pk.parse(file)
      end
      assert.equal(1, assert(with_self_costs "\1\1").total)
      assert.matches("damaged", select(2, with_self_costs "\1\2"))
    end
  )

  it("has no name or file of what a filter removed", function()
    for _, events in ipairs { "A", "A B" } do
      local text = "events: %s\nfl=m.c\nfn=main\n1 1\ncfn=secret\ncalls=1 5\n2 10\n"
        .. "fn=secret\nfi=secret.h\n5 10\n"
      local p = assert(pk.parse(text:format(events)))
      local function has_secret(profile)
        local pieces = {}
        require("profkit.model.saved").write(profile, function(piece)
          table.insert(pieces, piece)
        end, true)
        return table.concat(pieces):find "secret" ~= nil
      end
      local function is_main(fn)
        return fn.name == "main"
      end
      assert.is_true(has_secret(p))
      assert.is_false(has_secret(p:only(is_main)))
      assert.is_false(has_secret(p:prune(is_main)))
    end
  end)

  it("has no directory of its input in its warnings", function()
    local dir <close> = helper.directory()
    local p = assert(pk.load(dir:file("run.heaptrack", "v 10400 3\nX a\na 8 0\n+ 0\n")))
    local after = assert(pk.parse(p:report "profkit"))
    assert.matches("^run%.heaptrack: the file is cut off", after.warnings[1])
    assert.same({ after.cut.message }, after.warnings)
  end)

  it("is refused if it is cut off anywhere, has any byte changed, or is newer", function()
    for at = 9, #bytes do
      assert.matches("cut off", select(2, pk.parse(bytes:sub(1, at - 1))))
      local changed = bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ 16) .. bytes:sub(at + 1)
      assert.is_nil((pk.parse(changed)))
    end
    assert.matches(
      "version 2 .* newer profkit",
      select(2, pk.parse(bytes:sub(1, 12) .. "\2" .. bytes:sub(14)))
    )
    assert.matches("something follows", select(2, pk.parse(bytes .. bytes)))
  end)
end)

-- These files must always open, so are never written again. Each `-stored` one is not compressed.
describe("a .profkit file of version 1", function()
  local function figures(p)
    local named = {}
    for _, row in ipairs(p:functions()) do
      named[row.name] = { row.self, row.total, row.calls }
    end
    return named
  end

  for _, suffix in ipairs { ".profkit", "-stored.profkit" } do
    local function load(name, needs)
      return assert(pk.load("spec/fixtures/profkit/" .. name .. suffix, { needs = needs }))
    end

    it("opens with time, spans and addresses: stacks" .. suffix, function()
      local p = load "stacks"
      assert.same({ ["a;b"] = 30, ["a;0x40"] = 20.5, ["a;b;b"] = 10 }, helper.folded(p))
      assert.same({ 100, "app -x", 1700000000 }, { p.duration, p.command, p.recorded })
      assert.same({ 15, 20.5 }, { p:between("..15ns").total, p:where_label("k=w").total })
      assert.same({ 40, 100 }, { p:use("live").total, p:use("live"):between("..99ns").total })
      local address = p:address_of { name = "0x40", module = "/bin/app" }
      assert.same({ 0x40, "ab12" }, { address.offset, address.mapping.build_id })
      local span = p:rows("slowest")[1]
      assert.same({ "b", 30, "/x" }, { span.name, span.duration, span.arguments.path })
      local quick = load("stacks", {})
      assert.same({ 100, true, "it stops" }, { quick.duration, quick.has_spans, quick.cut.message })
    end)

    it("opens with its calls and figures: graph" .. suffix .. " and flat" .. suffix, function()
      assert.same({ a = { 5, 32 }, b = { 20, 27, 4 }, c = { 7, 7, 2 } }, figures(load "graph"))
      assert.same({ 0.25, 1, 1 }, figures(load "flat").a)
    end)
  end
end)

describe("a sum in a .profkit file", function()
  it("may be replaced when runs are added, unless that loses its time", function()
    local dir <close> = helper.directory()
    local run, sum = "spec/fixtures/profkit/stacks.profkit", dir:file("sum.profkit", "")
    assert(assert(pk.load(run)):write(sum))
    local function add()
      return helper.shell(helper.command(sum, run, "-o", sum))
    end
    assert.matches("would lose its order in time", (select(2, add())))
    assert(assert(pk.merge { run, run }):write(sum))
    assert.equal(0, (select(3, add())))
    assert.equal(3 * 60.5, assert(pk.load(sum)).total)
  end)
end)

describe("an export", function()
  local function said(p, report)
    local warnings = {}
    p:report(report, {
      warn = function(warning)
        warnings[#warnings + 1] = warning:match "drops this profile's (.*); a .profkit file"
      end,
    })
    return warnings
  end

  it("says once what it drops, although that was not loaded", function()
    local p = assert(pk.load("spec/fixtures/profkit/stacks.profkit", { needs = { "lines" } }))
    for report, expected in pairs {
      folded = { "time, spans and labels" },
      callgrind = { "time, spans and labels" },
      pprof = { "time and spans" },
      speedscope = { "time and spans" },
      profkit = {},
    } do
      assert.same(expected, said(p, report), report)
      assert.same({}, said(helper.stacks { a = 1 }, report))
    end
  end)

  it("may still replace a sum that it adds such a run to", function()
    local dir <close> = helper.directory()
    local run = "examples/profiles/calc.perf.gz"
    local p, sum = assert(pk.load(run)), dir:file("sum.callgrind", "")
    assert(p:write(sum))
    assert.equal(0, (select(3, helper.shell(helper.command(sum, run, "-o", sum)))))
    assert.equal(2 * p.total, assert(pk.load(sum)).total)
  end)
end)
