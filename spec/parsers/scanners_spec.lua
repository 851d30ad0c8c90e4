--- The loops in C of callgrind, perf script, pprof and pstats, against plain models of them.

local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local pk = require "profkit"
local m = require("spec.support.protobuf").message

local function refusal(parser, content, needs)
  local profile, problem = pk.parse(content, { parser = parser, needs = needs })
  assert.is_nil(profile)
  return problem
end

local function numeral(most_digits)
  local digits = {}
  for i = 1, math.random(4) == 1 and math.random(most_digits) or math.random(3) do
    digits[i] = math.random(0, 9)
  end
  return table.concat(digits)
end

--- A random row, its line, and its costs.
local function random_row(line)
  local step, costs = math.random(0, 20), {}
  local moves = { ["*"] = line, ["+" .. step] = line + step, [tostring(step + 1)] = step + 1 }
  local move = ({ "*", "+" .. step, tostring(step + 1), "-1" })[math.random(line > 1 and 4 or 3)]
  local text = ({ "*", "+" .. numeral(12), "-7", numeral(12), "0x1f" })[math.random(5)]
  local fields = { move }
  for i = 1, math.random(0, 3) do
    fields[i + 1] = ("0"):rep(math.random(9) == 1 and math.random(30) or 0) .. numeral(14)
    costs[i] = tonumber(fields[i + 1]:match "0*(%d+)")
  end
  for _, field in ipairs(fields) do
    text = text .. (({ "  ", "\t" })[math.random(40)] or " ") .. field
  end
  return text .. (math.random(20) == 1 and " " or ""), moves[move] or line - 1, costs
end

describe("callgrind's scanner", function()
  local HEAD = "positions: instr line\nevents: a b c\n"

  it("agrees with a plain sum on random rows, in functions that come back #slow", function()
    math.randomseed(11)
    local lines, expected, name, line = { "fn=f", "1 1" }, { a = {}, b = {}, c = {} }, "f", 1
    for _ = 1, 20000 do
      if math.random(30) == 1 then
        name = "f" .. math.random(200)
        lines[#lines + 1] = "fn=" .. name
      end
      local costs
      lines[#lines + 1], line, costs = random_row(line)
      for i, cost in ipairs(costs) do
        local sums, place = expected[("abc"):sub(i, i)], name .. ":" .. line
        sums[place] = cost ~= 0 and (sums[place] or 0) + cost or sums[place]
      end
    end
    for _, newline in ipairs { "\n", "\r\n" } do
      local profile = assert(pk.parse(HEAD .. table.concat(lines, newline)))
      for metric, sums in pairs(expected) do
        local found = {}
        for _, row in ipairs(profile:use(metric):line_costs()) do
          found[row.name .. ":" .. row.line] = row.self ~= 0 and row.self or nil
        end
        assert.same(sums, found)
      end
    end
  end)

  it("refuses a damaged row, and names its line wherever that is", function()
    math.randomseed(13)
    for row in ("1|+ 1 1|1 *2 1|1 x 1|1 1 2x|1 1 *|1 1 1 2 3 4|1 1,2|1 1 \xb9"):gmatch "[^|]+" do
      local before = math.random(30000)
      local text = HEAD .. "fn=f\n" .. ("1 1 1\n"):rep(before) .. row .. "\n1 1 1\n"
      assert.matches(
        ("^%%(text%%):%d: expected fn=, then rows"):format(before + 4),
        refusal("callgrind", text)
      )
    end
  end)

  it("reports an overflow on the line that caused it", function()
    local text = HEAD .. "fn=f\n1 1 1\nfn=g\nfn=f\n1 1 9223372036854775807\n" .. ("1 2 1\n"):rep(99)
    assert.matches("^%(text%):7: .*overflow", refusal("callgrind", text))
    assert.matches("overflow", refusal("callgrind", text, { "instructions" })) -- added up at the end
  end)

  it("follows an id that is given another name, however sparse it is", function()
    for _, id in ipairs { "7", "90000000", "900000000000" } do
      local text = ("fn=(N) f\n1 1 1\nfn=(N)\n1 1 2\nfn=(N) g\nfn=(N)\n1 1 4\nfn=(N) f\nfn=(N)\n1 1 8\n"):gsub(
        "N",
        id
      )
      assert.same(
        { f = 11, g = 4 },
        parsing.figures(assert(pk.parse(HEAD .. text)):functions(), "self")
      )
    end
  end)

  it("does not take a line for an id's if it only looks like one", function()
    for _, name in ipairs { "(7]", "()", "(7x7)", "[7)", "(7" } do
      local p = assert(pk.parse(HEAD .. "fn=(7) f\n1 1 1\nfn=" .. name .. "\n1 1 2\n"))
      assert.same({ f = 1, [name] = 2 }, parsing.figures(p:functions(), "self"))
    end
    assert.matches("^%(text%):4: expected", refusal("callgrind", HEAD .. "fn=(7) f\nxn=(7)\n"))
  end)
end)

describe("perf script's scanner", function()
  local HEADER = "app 7 1.000000: %d cycles:"

  it("agrees with a plain sum on random stacks, however their numbers are padded", function()
    math.randomseed(5)
    local lines, expected = {}, {}
    for _ = 1, 4000 do
      local cost, names, depth = math.random(999), {}, math.random(2, 9)
      lines[#lines + 1] = HEADER:format(cost)
      for level = depth, 1, -1 do
        names[level] = ("g"):rep(math.random(2) == 1 and 1 or 40) .. math.random(2)
        local indent, address = (" "):rep(math.random(0, 18)), ("a"):rep(math.random(16))
        lines[#lines + 1] = ("\t%s%s %s+0x%s (/app)"):format(
          indent,
          address,
          names[level],
          ("1"):rep(math.random(3))
        )
      end
      local path = table.concat(names, ";")
      expected[path] = (expected[path] or 0) + cost
    end
    for _, newline in ipairs { "\n", "\r\n" } do
      assert.same(expected, helper.folded(assert(pk.parse(table.concat(lines, newline)))))
    end
  end)

  it("reports an overflow where the sample that caused it ends", function()
    local sample = HEADER .. "\n\t1 a (/app)\n\n"
    local text = sample:format(99999999999999):rep(93000) -- 92,234 of these pass 2^63
    assert.matches("^%(text%):276702: .*overflow", refusal("perf", text))
  end)
end)

describe("pprof's scanner", function()
  it("agrees with a plain sum on random stacks that span many blocks of input", function()
    math.randomseed(7)
    local ids = { 1, 2, 3, 300, 1 << 32, (1 << 32) + 1, -1 }
    local parts, expected = { m(1, "", 6, "") }, {}
    for _ = 1, 12000 do
      local stack, names, cost = {}, {}, math.random(1 << 40)
      for level = 1, math.random(5) do
        stack[level] = ids[math.random(#ids)]
        table.insert(names, 1, "f" .. stack[level])
      end
      local path = table.concat(names, ";")
      parts[#parts + 1], expected[path] = m(2, m(1, stack, 2, cost)), (expected[path] or 0) + cost
    end
    for i, id in ipairs(ids) do
      parts[#parts + 1] = m(4, m(1, id, 4, m(1, id)), 5, m(1, id, 2, i), 6, "f" .. id)
    end
    assert.same(
      expected,
      helper.folded(assert(pk.parse(table.concat(parts), { parser = "pprof" })))
    )
  end)

  it("refuses a field of the wrong type, and a list that is too long", function()
    assert.equal("(text): protobuf field 12 has the wrong type", refusal("pprof", m(12, "x")))
    assert.matches(
      "over the limit of 100000 values",
      refusal("pprof", m(6, "", 13, ("\0"):rep(200000)))
    )
  end)
end)

describe("marshal's reader", function()
  it("names the byte of a fault", function()
    assert.equal(
      "(text): byte 3: expected the tag of a value, not the byte 63",
      refusal("pstats", "{)\1?")
    )
    assert.equal(
      "(text): byte 3: expected the tag of a value, not the byte 48",
      refusal("pstats", "{)\1" .. "0")
    )
    assert.equal(
      "(text): byte 3: expected a reference to an earlier value",
      refusal("pstats", "{\xa9\1r\0\0\0\0")
    )
    assert.matches("cut off", refusal("pstats", "{z\5abcd"))
    assert.matches(
      "nested over the limit of 200",
      refusal("pstats", "{" .. ("c" .. ("\0"):rep(24)):rep(999))
    )
  end)
end)

describe("pk.protobuf", function()
  it("encodes integers, strings and lists, and skips nil", function()
    assert.equal(
      "\x08\x96\x01\x12\x02hi\x22\x04\x03\x8e\x02!",
      pk.protobuf(1, 150, 2, "hi", 3, nil, 4, { 3, 270, "!" })
    )
    assert.equal("\x08" .. ("\xff"):rep(9) .. "\x01", pk.protobuf(1, -1))
    assert.equal(m(1, ("ab"):rep(5000) .. "\1"), pk.protobuf(1, { ("ab"):rep(5000), 1 }))
    assert.matches("must be an integer", helper.failure(pk.protobuf, 1, 0.5))
  end)
end)
