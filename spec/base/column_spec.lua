local helper = require "spec.support.helper"
local pk = require "profkit"

--- Random cells of one kind: ids, sparse integers or fractions, some of them nil.
local function random_list(count)
  local kind, list = math.random(3), {}
  for i = 1, count do
    local id = math.random(0, 9)
    list[i] = math.random(6) > 1
        and (kind == 1 and id or kind == 2 and id - 5 << 40 or (id - 5) / 4)
      or nil
  end
  return list
end

local function each_cell(count, make)
  local list = {}
  for i = 1, count do
    list[i] = make(i)
  end
  return list
end

describe("a column", function()
  it("agrees with plain loops on random cells", function()
    math.randomseed(26)
    for _ = 1, 300 do
      local count = math.random(0, 40)
      local a, b = random_list(count), random_list(count)
      local x, y = pk.column(a, count), pk.column(b, count)
      local function check(column, make)
        assert.same({ count, each_cell(count, make) }, { #column, column:list() })
      end
      check(x + y, function(i)
        return a[i] and b[i] and a[i] + b[i]
      end)
      check(3 - x * 2, function(i)
        return a[i] and 3 - a[i] * 2
      end)
      check(x / y, function(i)
        return a[i] and b[i] and b[i] ~= 0 and a[i] / b[i] or nil
      end)
      check(x:fill(y), function(i)
        return a[i] or b[i]
      end)
      check(x:differences(7), function(i)
        local following = i == count and 7 or a[i + 1]
        return a[i] and following and following - a[i]
      end)
      local sum, first, sums, order, most = 0, {}, {}, {}, nil
      check(x:sums(), function(i)
        sum, order[i] = sum + (a[i] or 0), i
        if a[i] then
          first[a[i]], sums[a[i]] = first[a[i]] or i, (sums[a[i]] or 0) + (b[i] or 0)
          most = (not most or a[i] > a[most]) and i or most
        end
        return sum
      end)
      assert.same({ sum, a[most], most }, { x:sum(), x:max() })
      check(x:find(y), function(i)
        return first[b[i]]
      end)
      table.sort(order, function(i, j)
        local left, right = a[i] or math.huge, a[j] or math.huge
        return left < right or left == right and i < j
      end)
      assert.same(order, x:order():list())
      check(x:gather(x:order()), function(i)
        return a[order[i]]
      end)
      assert.equal(a[order[1]], (x:min()))
      local values, grouped = x:group(y)
      for i, value in ipairs(values) do
        assert.equal(sums[value], grouped[i])
        assert.is_true(i == 1 or first[value] > first[values[i - 1]])
        sums[value] = nil
      end
      assert.same({}, sums)
    end
  end)

  it("asks what each distinct value means once, and holds any values", function()
    local asked = {}
    local words = pk.column({ 3, 1, 3, false, 2 }):map(function(number)
      table.insert(asked, number)
      return number % 2 == 1 and "odd"
    end)
    assert.same({ { 3, 1, 2 }, { "odd", "odd", "odd" }, 5 }, { asked, words:list(), #words })
    assert.same({ 1, 2, 3 }, words:where():list())
    assert.same({ 4, 4 }, words:slice(2, 3):map({ odd = 4 }):list())
    local keys = pk.column { 2, false, -1, 2, 9 }
    for _, other in ipairs { 7, 0.5, "text", true } do
      local meaning = { [2] = 20, [-1] = other }
      assert.same({ 20, nil, other, 20 }, keys:map(meaning):list())
      assert.same({ 20, nil, other, 20 }, keys:map(setmetatable({}, { __index = meaning })):list())
    end
    assert.same({ 3 }, select(2, words:group()):list())
    assert.equal("5 cells: 'odd' 'odd' 'odd' nil nil", tostring(words))
    assert.same({ 1, 2, 9, 1 }, pk.column({ pk.range(2), 9, pk.range(1) }):list())
    assert.same({ 1, 1, 3 }, pk.range(3):spread(pk.column { 2, 0, 1 }):list())
  end)

  it("says what is wrong with a length, a type or a place", function()
    local three, closed = pk.range(3), pk.range(3)
    do
      local _ <close> = closed
    end
    -- stylua: ignore
    for expected, action in pairs {
      ["has 2 cells, but 3 are needed"] = function() return three + pk.range(2) end,
      ["must hold only numbers"] = function() return pk.column({ "a" }):sum() end,
      ["a place is not"] = function() return three:gather(pk.column { 4 }) end,
      ["a place is not a"] = function() return three:gather(pk.column { 1.5 }) end,
      ["must be a column, not table"] = function() return three:gather { 1 } end,
      ["a count is not"] = function() return three:spread(three - 2) end,
      ["overflow"] = function() return three * math.maxinteger end,
      ["is closed"] = function() return closed[1] end,
      ["cannot be changed"] = function() three[1] = 0 end,
      ["memory limit"] = function() return pk.range(1 << 30) end,
    } do
      assert.matches(expected, helper.failure(action), 1, true)
    end
  end)

  it("counts against the memory limit for as long as it is held", function()
    local usual, held = pk.limits.memory, {}
    finally(function()
      pk.limits.memory = usual
    end)
    pk.limits.memory = 8 << 20
    for _ = 1, 20 do
      assert.equal(1 << 17, #pk.range(1 << 17))
    end
    assert.error_matches(function()
      for i = 1, 20 do
        held[i] = pk.range(1 << 17)
      end
    end, "memory limit")
    assert.is_true(#held > 4)
  end)
end)

describe("a builder that is given columns", function()
  local function start()
    local builder = pk.builder { metrics = { { name = "cpu", unit = "us", kind = "sampled" } } }
    return builder,
      pk.column({ "main", "f", "g" }):map(function(name)
        return builder:fn { name = name }
      end)
  end

  it("lets each sample last until the next, whatever their order", function()
    local builder, frames = start()
    local nodes = builder:tree(frames, pk.column { false, 1, 1 })
    builder:samples {
      node = nodes:gather(pk.column { 2, 3, false, 2 }),
      cost = "until next",
      time = pk.column { 0, 5, 3, 6 },
      ending = 10,
      unit = "ms",
      labels = { thread = "ui" },
    }
    local p = builder:finish()
    assert.same({ ["(no stack)"] = 2000, ["main;f"] = 7000, ["main;g"] = 1000 }, helper.folded(p))
    assert.same(
      { 2500, 1000, { "ui" } },
      { p.metrics[1].period, p:between("4ms..6ms").total, p:labels().thread }
    )
  end)

  it("makes only the nodes that are wanted, and reads stacks that lie end to end", function()
    local builder, frames = start()
    builder:samples {
      node = builder:tree(frames, pk.column { false, 1, 1 }, pk.column { 2 }),
      cost = 1,
    }
    assert.equal(2, #builder:finish():functions())
    builder, frames = start()
    local nodes = builder:stacks(
      frames:gather(pk.column { 2, 1, 3, 1, 1 }),
      pk.column { 2, 2, 0, 1 },
      "leaf first"
    )
    builder:samples { node = nodes, cost = pk.range(4), calls = 2 }
    local p = builder:finish()
    assert.same({ ["(no stack)"] = 3, main = 4, ["main;f"] = 1, ["main;g"] = 2 }, helper.folded(p))
    assert.equal(2, helper.by_name(p:functions()).f.calls)
  end)

  it("asks the meaning of only those frames that the wanted nodes need", function()
    local builder, asked = start(), {}
    local function meaning(name)
      asked[#asked + 1] = name
      return builder:fn { name = name }
    end
    local names, parents = pk.column { "g", "main", "x", "f" }, pk.column { 4, false, 2, 2 }
    builder:samples { node = builder:tree(names, parents, pk.column { 1 }, meaning), cost = 1 }
    assert.is_nil((builder:tree(names, pk.column { 1, 1, 1, 1 }, pk.column { 1 }, tonumber)))
    assert.has_error(function()
      builder:tree(names, pk.column { 5, 1, 1, 1 }, pk.column { 1 }, meaning)
    end)
    assert.same({ "g", "main", "f" }, asked)
    assert.same({ ["main;f;g"] = 1 }, helper.folded(builder:finish()))
  end)

  it("refuses what is no handle, line or time", function()
    for expected, samples in pairs {
      ["not a handle"] = { node = pk.column { 99 } },
      ["a line is not"] = { line = -1 },
      ["a time is not"] = { time = 1e30 },
      ["has 2 cells"] = { time = pk.range(2) },
      ["no part 'costs'"] = { costs = 1 },
      ["each need a time"] = { cost = "until next" },
    } do
      local builder = start()
      samples.node, samples.cost =
        samples.node or pk.column { builder:node(nil, "f") }, samples.cost or 1
      assert.matches(expected, helper.failure(builder.samples, builder, samples), 1, true)
    end
  end)
end)

describe("input:scan_lines", function()
  it("gives what each line means, and asks once about those that have a meaning", function()
    math.randomseed(26)
    local texts, lines, expected =
      { "a", "", "\0a", "1234567", "12345678", ("x"):rep(70), "a\r", "#" }, {}, {}
    local function meaning(line)
      return line ~= "#" and #line or nil
    end
    for i = 1, 70000 do
      lines[i] = texts[math.random(#texts)]
      expected[#expected + 1] = meaning((lines[i]:gsub("\r", "")))
    end
    local dir <close> = helper.directory()
    local input <close> = assert(pk.open(dir:file("lines", table.concat(lines, "\n") .. "\n")))
    local found, asked = {}, 0
    local function read(line)
      assert(lines[input:position()]:gsub("\r", "") == line)
      asked = asked + (meaning(line) and 1 or 0)
      return meaning(line)
    end
    for block in input:scan_lines(read) do
      table.move(block, 1, #block, #found + 1, found)
    end
    assert.same({ 6, table.concat(expected, " ") }, { asked, table.concat(found, " ") })
  end)
end)

describe("input:scan_numbers", function()
  it("agrees with patterns on which lines fit, and on their numbers", function()
    math.randomseed(27)
    local dir <close> = helper.directory()
    local ODD = { "", "+", "+ ", "+  1", "+1", "+ 1 2", "+ 1x", "? 1", "f 1 2 3 4 5", "+ -1", "f" }
    for base, digits in pairs { [10] = "%d", [16] = "%x" } do
      local lines, expected, found = {}, {}, {}
      local function number()
        local text = {}
        for i = 1, math.random(16) do
          text[i] = ("%" .. ({ "x", "X" })[math.random(2)]):format(math.random(0, base - 1))
        end
        return table.concat(text)
      end
      for i = 1, 70000 do
        local kind = math.random(20)
        local line = kind == 1 and ODD[math.random(#ODD)]
          or kind == 2 and ("f %s %s"):format(number(), number())
          or ("%s %s"):format(kind % 2 == 0 and "+" or "-", number())
        local sign, only = line:match("^([+-]) (" .. digits .. "+)$")
        local first, second = line:match(("^f (%s+) (%s+)$"):format(digits, digits))
        lines[i] = line .. (i % 7 == 0 and "\r" or "")
        expected[i] = sign and #only < 16 and (sign .. "1 " .. tonumber(only, base)):gsub("^%+", "")
          or first and math.max(#first, #second) < 16 and tonumber(first, base) .. "," .. tonumber(
            second,
            base
          )
          or line
      end
      table.insert(lines, "+ 1") -- it has no newline, so may have lost digits
      table.insert(expected, "+ 1")
      local input <close> = assert(pk.open(dir:file("rows", table.concat(lines, "\n"))))
      local function other(line)
        found[input:position()] = line
      end
      local function pair(first, second)
        other(first .. "," .. second)
        return first % 100 == 0
      end
      local letters, count = { ["+"] = 1, ["-"] = -1, f = pair }, 0
      for tags, numbers in
        input:scan_numbers { letters = letters, other = other, hexadecimal = base == 16 }
      do
        for place, tag in pairs(tags) do
          found[count + place] = tag .. " " .. numbers[place]
        end
        count = count + #tags
        assert.equal(count, (input:position()))
      end
      assert.equal(table.concat(expected, "\n"), table.concat(found, "\n"))
    end
  end)

  it("names a wrong option", function()
    local input <close> = assert(pk.open "README.md")
    assert.error_matches(function()
      input:scan_numbers { letters = { ab = 1 }, other = print }
    end, "one byte .* 'ab'")
    assert.error_matches(function()
      input:scan_numbers {}
    end, "letters and other")
  end)
end)

describe("input:scan_indented", function()
  local function scanned(text, ...)
    local dir <close> = helper.directory()
    local input <close> = assert(pk.open(dir:file("tree", text)))
    return input:scan_indented(...), input:line()
  end

  it("gives each line's parent, numbers and text, and stops at the first other line", function()
    local tree, following = scanned(
      " n2: 9 a b \r\n\n | n0: 4\n | n1: 3 a b\n |  n0: 3 c\n n0: 1 d\nn0: 1 e\n",
      "n#: #",
      " |"
    )
    assert.same({ "a b", "", "a b", "c", "d" }, tree.text:list())
    assert.same({ 0, 1, 1, 3, 0 }, tree.parent:fill(0):list())
    assert.same({ 1, 3, 4, 5, 6 }, tree.line:list())
    assert.same({ 1, 3, 3, 4, 1 }, tree.indent:list())
    assert.same({ { 2, 0, 1, 0, 0 }, { 9, 4, 3, 3, 1 } }, { tree[1]:list(), tree[2]:list() })
    assert.same({ { 2, 4, 0, 3, 1 }, "n0: 1 e" }, { tree.self:list(), following, tree.excess_line })
  end)

  it("says where children first exceed their parent", function()
    local tree = scanned("5 a\n 3 b\n 3 c\n 3 d\n", "# ")
    assert.same({ 3, 0 }, { tree.excess_line, tree.self[1] })
  end)

  it("takes no number that is too long, and no start without one", function()
    local tree = scanned(("9"):rep(18) .. " a\n" .. ("9"):rep(19) .. " b\n", "#")
    assert.same({ 999999999999999999 }, tree[1]:list())
    for _, start in ipairs { "n", "# # # #", ("-"):rep(31) .. "#" } do
      assert.error_matches(function()
        scanned("1\n", start)
      end, "one to three are #")
    end
  end)
end)
