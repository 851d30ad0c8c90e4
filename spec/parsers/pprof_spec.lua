local helper = require "spec.support.helper"
local pk = require "profkit"
local protobuf = require "spec.support.protobuf"

local m = protobuf.message
local FIXTURES = "spec/fixtures/pprof/"

--- A file from the fields that `write` gives, with the string table last, as Go writes it.
local function file(write)
  local table_of_strings, count, places = m(6, ""), 0, {}
  local fields = write(function(text)
    if not places[text] then
      count, table_of_strings = count + 1, table_of_strings .. m(6, text)
      places[text] = count
    end
    return places[text]
  end)
  return fields .. table_of_strings
end

--- One sample type, and the locations 1 (main) and 2 (work), after these fields.
local function simple(write)
  return file(function(s)
    return m(1, m(1, s "cpu", 2, s "nanoseconds"))
      .. (type(write) == "function" and write(s) or write)
      .. m(4, m(1, 1, 4, m(1, 1)), 4, m(1, 2, 4, m(1, 2)))
      .. m(5, m(1, 1, 2, s "main"), 5, m(1, 2, 2, s "work"))
  end)
end

local function parse(content)
  return assert(pk.parse(content))
end

local function refusal(content)
  local profile, problem = pk.parse(content, { name = "x.pb", parser = "pprof" })
  assert.is_nil(profile)
  return problem
end

describe("the pprof parser", function()
  it("agrees with go tool pprof on Go's own files", function()
    local cpu = assert(pk.load(FIXTURES .. "indexer-cpu.pb.gz"))
    assert.same({ "pprof", "cpu", 2300000000 }, { cpu.format, cpu.metric, cpu.total })
    local mix = helper.by_name(cpu:top(10))["main.mix"]
    assert.same({ 140000000, 180000000 }, { mix.self, mix.total })
    assert.same({
      { name = "samples", unit = "count", kind = "sampled", period = 1, interval = 10000000 },
      { name = "cpu", unit = "ns", kind = "sampled", period = 10000000 },
    }, cpu.metrics)
    local heap = assert(pk.load(FIXTURES .. "indexer-heap.pb.gz"))
    assert.same({ "inuse_space", "bytes", 3070321 }, { heap.metric, heap.unit, heap.total })
    assert.equal(513021582, assert(pk.load(FIXTURES .. "indexer-block.pb")).total)
  end)

  describe("with drop_frames", function()
    --- Each stack is a list of locations, root first; each location is names, outermost first.
    --- A frame's line is the length of its name, and the stacks cost 1, 2, 4 and so on.
    local function dropping(drop, keep, stacks)
      return file(function(s)
        local fields, id = m(1, m(1, s "cpu", 2, s "ns"), 7, s(drop), 8, keep and s(keep) or 0), 0
        for i, stack in ipairs(stacks) do
          local ids = {}
          for _, location in ipairs(stack) do
            local lines = ""
            for name in location:gmatch "[^;]+" do
              id = id + 1
              lines, fields =
                m(4, m(1, id, 2, #name)) .. lines, fields .. m(5, m(1, id, 2, s(name)))
            end
            fields = fields .. m(4, m(1, id) .. lines)
            table.insert(ids, 1, id)
          end
          fields = fields .. m(2, m(1, ids, 2, { 1 << (i - 1) }))
        end
        return fields
      end)
    end

    it("removes what pprof removes", function()
      local profile = parse(dropping("malloc|tc::.*|operator new|rt\\..*", "rt\\.call[0-9]*", {
        { "main", "malloc", "sbrk" },
        { "rt.main", "main", "rt.call32", "work" },
        { "main", "inlined;tc::get(int);deeper", "sbrk" },
        { "main", "operator new(unsigned long)" },
        { "main", "xmalloc" },
        { "malloc" },
        {},
      }))
      assert.same({
        main = 1 + 8,
        ["rt.main;main;rt.call32;work"] = 2,
        ["main;inlined"] = 4,
        ["main;xmalloc"] = 16,
        malloc = 32,
        ["(no stack)"] = 64,
      }, helper.folded(profile))
      for sample in profile:samples() do
        assert.equal(sample.cost ~= 64 and #sample.fn.name or nil, sample.line)
      end
      assert.same({}, profile.warnings)
    end)

    it("matches whole names by RE2's rules", function()
      for expression, names in pairs {
        ["(__)?posix_memalign"] = { "__posix_memalign", "_posix_memalign" },
        ["new(\\[\\])?"] = { "new[]", "new[" },
        ["^a{2,3}$|b{2}"] = { "aaa", "bbb" },
        ["(?:[^]a-c]\\d)+?"] = { "x1é2", "x1]2" },
        ["[[:upper:]_-]\\w*"] = { "-a_1", "a" },
        ["\\Qa.*\\E\\x41."] = { "a.*Aé", "ab*Aé" },
        ["(a*)*b"] = { "aab", ("a"):rep(60) },
        [".*::f"] = { ".(anonymous namespace)::f(int)", "g(x::f" },
        ["F::operator\\(\\)"] = { "F::operator()(int)", "F::operator" },
      } do
        local profile = parse(dropping(expression, nil, { { "1", names[1] }, { "1", names[2] } }))
        assert.same({ ["1"] = 1, ["1;" .. names[2]] = 2 }, helper.folded(profile), expression)
      end
    end)

    it("names an expression that it does not understand, and drops nothing", function()
      for _, expression in ipairs {
        "(?i)f",
        "f\\b",
        "(f",
        "[f",
        "((f{999}){999}){999}",
        "((){999}){99999999999}",
      } do
        local profile = parse(dropping("f", expression, { { "main", "f" } }))
        assert.same({ ["main;f"] = 1 }, helper.folded(profile))
        assert.matches(
          "keep_frames expression " .. pk.text.quote(expression),
          profile.warnings[1],
          1,
          true
        )
      end
    end)
  end)

  it("gives percentages of the base in a file from -diff_base", function()
    local profile = parse(simple(function(s)
      local base = m(1, s "pprof::base", 2, s "true")
      return m(2, m(1, { 2, 1 }, 2, { 150 }), 2, m(1, { 1 }, 2, { 51 }))
        .. m(2, m(1, { 2, 1 }, 2, { -100 }, 3, base), 2, m(1, { 1 }, 2, { -100 }, 3, base))
    end))
    assert.same({ 1, 200 }, { profile.total, profile.percent_base })
    assert.matches("of the base, 200 ns", profile:report "top")
    for _, report in ipairs { "top", "calltree", "flame", "dot" } do
      assert.matches("25.0%", profile:report(report), 1, true)
    end
    assert.equal(100, profile:focus("=work").percent_base)
    assert.equal(200, parse(profile:report "pprof").percent_base)
    assert.equal(400, assert(pk.merge { profile, profile }).percent_base)
    assert.equal(
      200,
      assert(pk.merge { parse(simple(m(2, m(1, { 1 }, 2, { 7 })))), profile }).percent_base
    )
  end)

  it("reads a pipe", function()
    local output = helper.shell(
      ("cat %sindexer-cpu.pb.gz | %s"):format(FIXTURES, helper.command("-", "--as", "json"))
    )
    assert.matches('"total":2300000000', output)
  end)

  it("sums samples, whether their lists are packed or not", function()
    local profile =
      parse(simple(m(2, m(1, { 2, 1 }, 2, { 5 }), 2, m(1, 2, 1, 1, 2, -7), 2, m(2, 4))))
    assert.same({ ["main;work"] = -2, ["(no stack)"] = 4 }, helper.folded(profile))
  end)

  it("keeps inlined frames, lines, start lines and modules, whatever the ids", function()
    local profile = parse(file(function(s)
      return m(2, m(1, -1, 2, 3), 1, m(1, s "n", 2, s "count"), 3, m(1, 1 << 40, 5, s "/bin/app"))
        .. m(4, m(1, -1, 2, 1 << 40, 4, m(1, 9, 2, 14), 4, m(1, 1 << 62, 2, 31)))
        .. m(5, m(1, 1 << 62, 2, s "outer", 4, s "a.go", 5, 30))
        .. m(5, m(1, 9, 3, s "_Z5inner", 4, s "b.go", 5, -1))
    end))
    local sample = profile:samples { frames = true }()
    assert.same({
      { name = "outer", file = "a.go", line = 30, module = "/bin/app" },
      { name = "inner", file = "b.go", module = "/bin/app" },
    }, sample.frames)
    assert.same({ 14, "b.go", 3 }, { sample.line, sample.file, sample.cost })
  end)

  it("names a location with no symbol by its address", function()
    local profile = parse(simple(function(s)
      return m(2, m(1, { 8, 7, 1 }, 2, 1), 3, m(1, 1, 5, s "libc.so"))
        .. m(4, m(1, 7, 2, 1, 3, 0x4005d0), 4, m(1, 8, 2, 5, 3, -16))
    end))
    assert.same({ ["main;0x4005d0;0xfffffffffffffff0"] = 1 }, helper.folded(profile))
    assert.equal("libc.so", helper.by_name(profile:functions())["0x4005d0"].module)
  end)

  it("keeps string and numeric labels", function()
    local profile = parse(simple(function(s)
      local tags = m(3, m(1, s "tag", 2, s "a"), 3, m(1, s "tag", 2, s "b"))
      local numbers = m(3, m(1, s "size", 3, 64, 4, s "bytes"), 3, m(1, s "cpu"))
      return m(2, m(1, 1, 2, 1) .. tags .. numbers, 2, m(1, 1, 2, 2))
    end))
    local next_sample = profile:samples()
    assert.same({ tag = "a,b", size = "64 bytes", cpu = "0" }, next_sample().labels)
    assert.same({}, next_sample().labels)
  end)

  it("maps units, tells equal names apart, and follows the default sample type", function()
    local profile = parse(simple(function(s)
      return m(
        1,
        m(1, s "cpu", 2, s "Minutes"),
        1,
        m(1, s "rss", 2, s "kB"),
        1,
        m(1, s "c", 2, s "cycles")
      ) .. m(2, m(1, 1, 2, { 1, 2, 3, 4 }), 14, s "rss")
    end))
    local totals = {}
    for _, metric in ipairs(profile.metrics) do
      totals[metric.name] = profile:use(metric.name).total .. " " .. metric.unit
    end
    assert.same({ cpu = "1 ns", cpu_2 = "120 s", rss = "3072 bytes", c = "4 count" }, totals)
    assert.equal("rss", profile.metric)
  end)

  it("passes over fields that it does not know", function()
    local unknown = m(100, "text", 101, 5) .. "\xc1\x06" .. ("\0"):rep(8)
    assert.equal(3, parse(simple(m(2, m(1, 1, 2, 3) .. unknown) .. unknown)).total)
  end)

  it("does not claim text", function()
    for _, head in ipairs {
      "\nmain;work 1\n",
      "Hot;x 2",
      "2 3\n",
      '\n\n{"a":1}',
      "Z\n",
      "*a 1",
      "\n\t x",
    } do
      assert.is_false(pk.parsers.pprof.detect(head))
    end
  end)

  it("says what is wrong with a damaged file, and where", function()
    local sample = m(2, m(1, 1, 2, 1))
    for content, expected in pairs {
      [simple(m(2, m(1, 9, 2, 1)))] = "x.pb: location 9 is used but not defined",
      [simple(m(2, m(1, 9, 2, 1), 4, m(1, 9, 4, m(1, 5))))] = "function 5 is used but not defined",
      [simple(m(1, m(1, 99)))] = "there is no string 99",
      [simple(m(2, m(1, 1, 2, { 1, 2 })))] = "expected 1 values in each sample, one for each type, not 2",
      [simple(sample .. m(2, m(1, 1)))] = "not 0",
      [simple(sample):rep(2)] = "location 1 is defined twice",
      [simple "\x0f"] = "x.pb: byte 6: expected a protobuf field",
      [simple(m(2, "\x0a\x05\x01"))] = "x.pb: byte 6: expected a protobuf field",
      [simple(m(2, m(1, 1, 2, math.maxinteger)) .. sample)] = "overflow",
      [simple(m(2, m(2, ("\1"):rep(300))))] = "over the limit of 256 metrics",
      [simple(m(2, m(1, ("\1"):rep(2000001), 2, 1)))] = "over the limit of 2,000,000 frames",
      [simple(m(2, m(1, 9, 2, 1), 4, m(1, 9) .. m(4, m(1, 1)):rep(1001)))] = "limit of 1000 inlined",
      [simple("\x12" .. protobuf.varint(1 << 60))] = "over the limit of 64 MiB",
      [m(6, "")] = "expected a sample type",
    } do
      assert.matches(expected, refusal(content), 1, true)
    end
  end)

  it("reads a huge name once, however many functions have it #slow", function()
    local profile = parse(simple(function(s)
      local parts, name = {}, s(("x"):rep(1 << 22))
      for id = 3, 400 do
        parts[#parts + 1] = m(2, m(1, id, 2, 1), 4, m(1, id, 4, m(1, id)), 5, m(1, id, 2, name))
      end
      return table.concat(parts)
    end))
    assert.same({ 1, 398 }, { #profile:functions(), profile.total })
  end)

  it("refuses a small file that uses one huge label over and over #slow", function()
    local problem = refusal(simple(function(s)
      local parts, huge = {}, s(("x"):rep(1 << 22))
      for i = 1, 400 do
        parts[i] = m(2, m(1, 1, 2, 1, 3, m(1, s("key" .. i), 2, huge)))
      end
      return table.concat(parts)
    end))
    assert.matches("expand beyond the limit", problem)
  end)

  it("keeps callers although a comment from a merged part says that it is flat", function()
    local profile = parse(simple(function(s)
      return m(2, m(1, { 2, 1 }, 2, 1), 13, s "profkit: flat: callers are not known")
    end))
    assert.same({ ["main;work"] = 1 }, helper.folded(profile))
  end)

  it("stops at the memory limit", function()
    finally(helper.limit("memory", 1e5))
    assert.matches("memory limit", refusal(m(6, ""):rep(1e5)))
  end)

  it("never reads a cut-off file quietly", function()
    local raw, zipped =
      helper.read(FIXTURES .. "indexer-block.pb"), helper.read(FIXTURES .. "run-1.pb.gz")
    for size = 3, #zipped - 1, 61 do
      local profile, problem = pk.parse(zipped:sub(1, size), { parser = "pprof" })
      assert.matches("cut off", profile and profile.warnings[1] or problem)
    end
    for size = #raw // 2, #raw // 2 + 40 do
      assert.matches("cut off", refusal(raw:sub(1, size)))
    end
    local profile = parse(simple(m(2, m(1, 1, 2, 3))) .. m(2, m(1, 1, 2, 4)):sub(1, -2))
    assert.equal(3, profile.total)
    assert.matches("cut off", profile.warnings[1])
  end)

  it("gives a profile or a message whatever bytes are changed #slow", function()
    math.randomseed(11)
    local saved = assert(pk.load(FIXTURES .. "indexer-block.pb")):report "pprof"
    local dir <close> = helper.directory()
    local ours = helper.shell("gzip -dc " .. dir:file("saved.gz", saved))
    for _, raw in ipairs { helper.read(FIXTURES .. "indexer-block.pb"), ours } do
      for _ = 1, 1500 do
        local at = math.random(#raw)
        local changed = raw:sub(1, at - 1) .. string.char(math.random(0, 255)) .. raw:sub(at + 1)
        local profile, problem = pk.parse(changed, { parser = "pprof", name = "x" })
        assert(profile or not problem:find "%.lua:", problem)
      end
    end
  end)

  it("is detected when its sample type has neither name nor unit", function()
    local sample, location = "\18\4\8\1\16\5", "\34\6\8\1\34\2\8\1"
    local profile = assert(pk.parse("\10\0" .. sample .. location .. "\42\4\8\1\16\1\50\0\50\1f"))
    assert.same({ "pprof", { f = 5 } }, { profile.format, helper.folded(profile) })
  end)

  it("gives a count of samples the interval of a period in time", function()
    local types, period = "\10\4\8\1\16\2", "\90\4\8\3\16\4\96\10"
    local strings = "\50\0\50\7samples\50\5count\50\3cpu\50\2"
    assert.equal(10e6, assert(pk.parse(types .. period .. strings .. "ms")).metrics[1].interval)
    assert.is_nil(assert(pk.parse(types .. period .. strings .. "kb")).metrics[1].interval)
  end)
end)
