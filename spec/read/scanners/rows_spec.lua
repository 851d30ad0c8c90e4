local parsing = require "spec.support.parsing"

local parse = parsing.with

local METRICS = { { name = "a" }, { name = "b" }, { name = "c" } }

--- Reads `in NAME`, `in[N] NAME` and `in[N]`, then rows of an address, a line and three costs.
--- Gives the lines that it was asked about too.
local function read(text)
  local asked, names = {}, {}
  local profile, problem = parse(text, function(input, builder)
    input:scan_rows(builder, {
      numbered = { ["in[#]"] = { list = "names", register = "function" } },
      line = function(line, scan)
        asked[#asked + 1] = line
        scan:lay_out { positions = 2, line = 2, metrics = { 1, 2, 3 } }
        local number, name = line:match "^in%[(%d+)%] ?(.*)"
        if number and name ~= "" then
          names[number] = name
          scan:define("names", tonumber(number), name)
        end
        name = names[number] or line:match "^in (.*)"
        return name and "function", name
      end,
    })
  end, METRICS)
  return profile, problem, asked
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

describe("scan_rows", function()
  it("reads relative positions, calls and factors", function()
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
    assert.same({ [10] = 10, [11] = 0, [12] = 50, [16] = 500 }, lines)
    assert.same({ 4, 500 }, { p:callees("f")[1].calls, p:callees("f")[1].total })
  end)

  it("agrees with a plain sum on random rows, in functions that come back #slow", function()
    math.randomseed(11)
    local lines, expected, name, line = { "in f", "1 1" }, { {}, {}, {} }, "f", 1
    for _ = 1, 20000 do
      if math.random(30) == 1 then
        name = "f" .. math.random(200)
        lines[#lines + 1] = "in " .. name
      end
      local costs
      lines[#lines + 1], line, costs = random_row(line)
      for i, cost in ipairs(costs) do
        local place = name .. ":" .. line
        expected[i][place] = cost ~= 0 and (expected[i][place] or 0) + cost or expected[i][place]
      end
    end
    for _, newline in ipairs { "\n", "\r\n" } do
      local profile = assert(read(table.concat(lines, newline)))
      for i, metric in ipairs(METRICS) do
        local found = {}
        for _, row in ipairs(profile:use(metric.name):line_costs()) do
          found[row.name .. ":" .. row.line] = row.self ~= 0 and row.self or nil
        end
        assert.same(expected[i], found)
      end
    end
  end)

  it("refuses a damaged row, and names its line wherever that is", function()
    math.randomseed(13)
    for _, row in ipairs {
      "1",
      "+ 1 1",
      "1 *2 1",
      "1 x 1",
      "1 1 2x",
      "1 1 *",
      "1 1 1 2 3 4",
      "1 1,2",
      "1 1 \xb9",
    } do
      local before = math.random(30000)
      local _, problem = read("in f\n" .. ("1 1 1\n"):rep(before) .. row .. "\n1 1 1\n")
      assert.matches(("^%%(text%%):%d: expected a row"):format(before + 2), problem)
    end
  end)

  it("reports an overflow on the line that caused it", function()
    local _, problem =
      read("in f\n1 1 1\nin g\nin f\n1 1 9223372036854775807\n1 1 1\n" .. ("1 2 1\n"):rep(99))
    assert.matches("^%(text%):5: .*overflow", problem)
  end)

  it("looks numbered lines up by itself, unless the number is very sparse", function()
    local text =
      "in[7] f\n1 1 1\nin[7]\n1 1 2\nin[7] g\nin[7]\n1 1 4\nin[90000000] h\nin[90000000]\n1 1 8\n"
    local profile, _, asked = read(text)
    assert.same({ f = 3, g = 4, h = 8 }, parsing.figures(profile:functions(), "self"))
    assert.same({ "in[7] f", "in[7] g", "in[90000000] h", "in[90000000]" }, asked)
  end)

  it("asks about a line that is only like a numbered one", function()
    for _, line in ipairs { "in[8]", "in[7)", "in[]", "in[7x7]", "on[7]", "in[\0007]" } do
      assert.matches("^%(text%):2: expected", (select(2, read("in[7] f\n" .. line .. "\n"))))
    end
  end)
end)
