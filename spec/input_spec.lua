local helper = require "spec.support.helper"
local pk = require "profkit"

--- Parses text with a function of (input, builder).
local function parse(text, action, metrics)
  pk.parsers.trial = {
    parse = function(input)
      local builder = pk.builder { metrics = metrics }
      action(input, builder)
      return builder:finish()
    end,
  }
  local profile, problem = pk.parse(text, { parser = "trial" })
  pk.parsers.trial = nil
  return profile, problem
end

local function lines_of(text)
  local lines = {}
  local profile = assert(parse(text, function(input)
    for line, number in input:lines() do
      lines[number] = line
    end
  end))
  return lines, profile.warnings
end

local function utf16(text, order)
  return ("\u{feff}" .. text):gsub(utf8.charpattern, function(character)
    local code = utf8.codepoint(character)
    return code < 0x10000 and (order .. "I2"):pack(code)
      or (order .. "I2I2"):pack(0xd7c0 + (code >> 10), 0xdc00 + (code & 1023))
  end)
end

describe("an input", function()
  it("gives the same lines however they were saved, across many blocks", function()
    local expected = {}
    for i = 1, 30000 do
      expected[i] = i % 7 == 0 and "" or i .. " é税😀"
    end
    expected[500] = ("x"):rep(400000)
    local text = table.concat(expected, "\n")
    for _, saved in ipairs {
      text,
      text .. "\n",
      "\xef\xbb\xbf" .. text:gsub("\n", "\r\n"),
      utf16(text, "<"),
      utf16(text, ">"),
      helper.gzip(text),
      helper.gzip(text:sub(1, 1001)) .. helper.gzip "" .. helper.gzip(text:sub(1002)),
      helper.gzip(utf16(text, "<")),
    } do
      assert.same({ expected, {} }, { lines_of(saved) })
    end
  end)

  it("warns of gzip that is cut off, and drops the partial line", function()
    local text = ""
    for i = 1, 2000 do
      text = text .. i * 7919 .. "\n"
    end
    local lines, warnings = lines_of(helper.gzip(text):sub(1, 2000))
    assert.equal(tostring(#lines * 7919), lines[#lines])
    assert.matches("cut off", warnings[1])
  end)

  it("refuses damaged gzip and UTF-16", function()
    local zipped = helper.gzip "a;b 1\n"
    assert.matches("gzip data is damaged", (select(2, pk.parse(zipped:sub(1, -9) .. "12345678"))))
    assert.matches("UTF%-16 text is damaged", (select(2, pk.parse "\xff\xfe\0\xdca\0")))
  end)

  it("reports progress", function()
    local seen, text = {}, ("main;work 1\n"):rep(500000)
    assert(pk.parse(text, {
      progress = function(done, size)
        seen[#seen + 1] = done / size
      end,
    }))
    assert.is_true(#seen >= 2 and seen[1] > 0 and seen[1] < seen[2] and seen[#seen] <= 1)
  end)

  it("reports progress when every line is new to the scanner", function()
    local lines, ticks = { "events: Ir" }, 0
    for i = 1, 2000 do
      lines[i + 1] = ("fn=f%d\n1 1"):format(i)
    end
    assert(pk.parse(table.concat(lines, "\n"), {
      progress = function()
        ticks = ticks + 1
      end,
    }))
    assert.is_true(ticks > 0)
  end)

  it("says where a parser failed, and where in the parser if it was a mistake", function()
    assert.equal("(text):2: no good", (select(
      2,
      parse("a\nb\nc", function(input)
        input:line()
        input:line()
        input:fail "no good"
      end)
    )))
    assert.matches(
      "^%(text%): byte 1: spec/input_spec.lua:%d+: a cost must be",
      (
        select(
          2,
          parse("ab", function(input, builder)
            builder:stack({ "f" }, input:read(1))
          end)
        )
      )
    )
  end)
end)

describe("the scanner", function()
  it("of joined stacks asks once about each frame, whatever lines share", function()
    local asked = {}
    local p =
      assert(parse("a|bb|c 1\na|bb 2\na|b 4\na|bb|-|c 8\na|bb|c 0.5\n", function(input, builder)
        input:scan_joined(builder, {
          separator = "|",
          frame = function(text)
            asked[#asked + 1] = text
            return text ~= "-" and builder:fn { name = text:upper() } or nil
          end,
        })
      end))
    assert.same({ "a", "bb", "c", "b", "-" }, asked)
    assert.same({ ["A;BB;C"] = 9.5, ["A;BB"] = 2, ["A;B"] = 4 }, helper.folded(p))
  end)

  it("of blocks asks once about headers that differ only where it was told", function()
    local asked = 0
    local p =
      assert(parse("@10 t1 5\n a\n b\n@11 t1 7\n a\n\n@12 t2 9\n a\n b\n", function(input, builder)
        input:scan_blocks(builder, {
          line = function(line)
            asked = asked + 1
            return line:find "^@"
                and {
                  header = true,
                  cost = { 8, 8 },
                  varying = { 2, 3 },
                  labels = { thread = line:sub(5, 6) },
                }
              or builder:fn { name = line:sub(2) }
          end,
        })
      end))
    assert.equal(4, asked)
    assert.same({ ["t1;a;b"] = 5, ["t1;a"] = 7, ["t2;a;b"] = 9 }, helper.folded(p:split "thread"))
  end)

  it(
    "of blocks takes frames that differ only in their numbers for one, and finds a period",
    function()
      local asked = {}
      local p = assert(
        parse(
          "h 1\n\t 1a f+0x1 (x)\nh 3\n\t2b f+0xff (x)\n\t2b f+0x (x)\n",
          function(input, builder)
            input:scan_blocks(builder, {
              offset_mark = "+0x",
              line = function(line)
                asked[#asked + 1] = line
                return line:find "^h" and { header = true, cost = { 3, 3 } }
                  or builder:fn { name = "f" }
              end,
            })
          end,
          { { name = "cycles", kind = "sampled" } }
        )
      )
      assert.same({ "h 1", "\t 1a f+0x1 (x)", "\t2b f+0x (x)" }, asked)
      assert.equal(3, p.metrics[1].period) -- (1 + 9) / (1 + 3), rounded
    end
  )

  it("of rows reads relative positions, calls and factors", function()
    local p = assert(
      parse("in f\n10 1\n+2 2\n* 3\nto g\nx4\n-1 50\nin g\n0x10 50\n", function(input, builder)
        builder:take_shape "graph"
        input:scan_rows(builder, {
          call = "x",
          line = function(line, scan)
            scan:lay_out { positions = 1, line = 1, metrics = { 1 }, factors = { 10 } }
            return line:find "^in" and "function" or "callee", line:sub(4)
          end,
        })
      end)
    )
    local lines = {}
    for _, row in ipairs(p:line_costs()) do
      lines[row.line] = row.self
    end
    assert.same({ [10] = 10, [12] = 50, [16] = 500 }, lines)
    assert.same({ 4, 500 }, { p:callees("f")[1].calls, p:callees("f")[1].total })
  end)

  it("reads numbers as Lua does", function()
    for _, numeral in ipairs {
      "0",
      "9223372036854775807",
      "-9223372036854775807",
      "0.1",
      ".5",
      "5.",
      "1e3",
      "1.5E-7",
      "123456.789012",
      "+4",
    } do
      assert.equal(tonumber(numeral), assert(pk.parse("a;b " .. numeral .. "\n")).total)
    end
    assert.matches("overflow", (select(2, pk.parse "a;b 9223372036854775808\n")))
  end)
end)
