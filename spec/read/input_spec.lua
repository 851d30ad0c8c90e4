local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local pk = require "profkit"

local parse = parsing.with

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
  local encoded = setmetatable({}, {
    __index = function(known, character)
      local code = utf8.codepoint(character)
      known[character] = code < 0x10000 and (order .. "I2"):pack(code)
        or (order .. "I2I2"):pack(0xd7c0 + (code >> 10), 0xdc00 + (code & 1023))
      return known[character]
    end,
  })
  return ("\u{feff}" .. text):gsub(utf8.charpattern, encoded)
end

local function zstd(text, program)
  local dir <close> = helper.directory()
  return (helper.shell(("%s -qc %s"):format(program or "zstd", dir:file("plain", text))))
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
      helper.gzip(text) .. ("\0"):rep(200000),
      zstd(text),
      zstd(text, "pzstd"),
      zstd(text:sub(1, 1001)) .. zstd "" .. zstd(text:sub(1002)),
      zstd((utf16(text, "<"))),
    } do
      local lines, warnings = lines_of(saved)
      assert.same({ #expected, {} }, { #lines, warnings })
      assert.is_true(table.concat(lines, "\n") == text)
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

  it("warns of zstd that is cut off, and drops the partial line", function()
    local all = {}
    for i = 1, 50000 do
      all[i] = tostring(i * 7919)
    end
    local lines, warnings = lines_of(zstd(table.concat(all, "\n")):sub(1, -1000))
    assert.equal(all[#lines], assert(lines[#lines]))
    assert.matches("cut off", warnings[1])
  end)

  it("refuses damaged gzip, zstd and UTF-16", function()
    assert.matches(
      "zstd data is damaged",
      (select(2, pk.parse(zstd("a;b 1\n"):sub(1, -5) .. "1234")))
    )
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
      "^%(text%): byte 1: spec/read/input_spec.lua:%d+: a cost must be",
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

describe("a scanner", function()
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

describe("the helpers for parsers", function()
  it("finds a line by the parts of a pattern that are optional or stand for others", function()
    for pattern, line in pairs {
      ["abc?d*e-f"] = "abf",
      ["[abc]x"] = "bx",
      ["[]abc]x"] = "]x",
      ["[^]abc]x"] = "dx",
      ["[%]abc]x"] = "ax",
      ["%da%dbc"] = "1a2bc",
      ["%bab"] = "a b",
      ["%f[abc]%a"] = "a",
      ["(a)%1b"] = "aab",
      ["ab+c"] = "abbc",
    } do
      assert.is_true(pk.text.has_line("-\n" .. line, pattern), pattern)
    end
  end)

  it("find a line by its start", function()
    local has_line = pk.text.has_line
    assert.same({ true, true, true, false, false }, {
      has_line("ab\ncd", "a"),
      has_line("ab\ncd", "x", "c%a$"),
      has_line("\n\nz", "z"),
      has_line("ab\ncd", "b", "d"),
      has_line("", "a"),
    })
  end)

  it("read a number in the middle of a text", function()
    local number_at = pk.text.number_at
    assert.same(
      { 12, -0.25, 2 },
      { number_at("{12,-2.5e-1}", 2), number_at("{12,-2.5e-1}", 5), number_at("12", 2) }
    )
    assert.same({}, { number_at("{1}", 1), number_at("12", 3) })
    assert.matches("a position must be", helper.failure(number_at, "12", 4))
  end)

  it("remember an answer for part of a text", function()
    local memo <close> = pk.memo()
    memo:add("bc", 1)
    memo:add("", 2)
    memo:add("bc", 3)
    assert.same({ 3, 2 }, { memo:find("abc", 2, 4), memo:find("abc", 4, 4) })
    assert.is_nil(memo:find("abc", 1, 3))
    assert.matches("a position must be", helper.failure(memo.find, memo, "abc", 2, 5))
    assert.matches("a position must be", helper.failure(memo.find, memo, "abc", 3, 2))
  end)

  it("make a list", function()
    assert.same({ { false, false }, {} }, { pk.list(2, false), pk.list(0, 1) })
  end)
end)
