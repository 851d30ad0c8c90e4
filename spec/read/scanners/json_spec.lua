local cjson = require "cjson"
local helper = require "spec.support.helper"
local pk = require "profkit"

--- Runs `walk` over the text as a user's parser would. Gives its warnings, or nil and a message.
local function scan(text, walk)
  pk.parsers.under_test = {
    parse = function(input)
      local builder <close> = pk.builder {}
      local json <close> = input:scan_json(builder)
      walk(json)
      json:finish()
      return builder:finish()
    end,
  }
  local profile, message = pk.parse(text, { parser = "under_test" })
  pk.parsers.under_test = nil
  return profile and profile.warnings, message
end

local function rebuild(json)
  local kind, value = json:kind(), {}
  if kind ~= "object" and kind ~= "array" then
    return json:value()
  end
  for key in kind == "object" and json:members() or json:elements() do
    value[key] = rebuild(json)
  end
  return value
end

local function collect(text, options)
  local rows = {}
  assert(scan(text, function(json)
    for meaning, a, b in json:records(options) do
      rows[#rows + 1] = { meaning, a, b }
    end
  end))
  return rows
end

local function random_value(depth)
  local choice, value = math.random(depth > 0 and 6 or 4), {}
  if choice <= 4 then
    local text = ('\\"{],'):sub(math.random(5)) .. ("\\"):rep(math.random(0, 3))
    return ({ math.random(-999, 999), math.random(99) / 8, text, depth % 2 == 0 })[choice]
  end
  for i = 1, math.random(0, 6) do
    value[choice == 5 and i or 'k"' .. i] = random_value(depth - 1)
  end
  return value
end

describe("scan_json", function()
  it("agrees with cjson on a random document of several blocks", function()
    math.randomseed(1)
    local document = {}
    for i = 1, 6000 do
      document[i] = { n = i, rest = random_value(4) }
    end
    local text, walked = cjson.encode(document), nil
    assert.is_true(#text > 300000)
    assert(scan(text, function(json)
      walked = rebuild(json)
    end))
    assert.same(document, walked)
    for i, row in ipairs(collect(text, { numbers = { "n" }, keep = { "rest" } })) do
      walked[i] = { n = row[2], rest = row[1].rest }
    end
    assert.same(document, walked)
  end)

  it("passes over what is left unread, even after a break", function()
    local seen = {}
    assert(scan('{"a":[1,{"b":"]"}],"c":[[2],3,4],"d":5}', function(json)
      for key in json:members() do
        seen[#seen + 1] = key
        for place in key == "c" and json:elements() or function() end do
          if place == 2 then
            seen[#seen + 1] = json:value()
            break
          end
        end
      end
    end))
    assert.same({ "a", "c", 3, "d" }, seen)
  end)

  it("passes over several blocks, and still finds a fault in them", function()
    math.randomseed(2)
    local items = {}
    for i = 1, 9000 do
      items[i] = cjson.encode(random_value(3))
    end
    local function last_of(list)
      local last
      local _, message = scan(('{"a":[[%s]],"b":7}'):format(table.concat(list, ",")), function(json)
        for key in json:members() do
          last = key == "b" and json:value()
        end
      end)
      return message or last
    end
    assert.equal(7, last_of(items))
    items[8000] = "[1 2]"
    local byte = #'{"a":[[' + #table.concat(items, ",", 1, 7999) + #",[1 "
    assert.matches(("byte %d: expected ',' or ']'"):format(byte), last_of(items), 1, true)
  end)

  it("reads a long array of every kind of number, and nulls", function()
    math.randomseed(3)
    local FORMS = { "%d", "-%d", "%d.25", "%de2", " %d", "\n%d ", '"%d"', "null" }
    local items, expected, found = {}, {}, nil
    for i = 1, 50000 do
      items[i] = FORMS[math.random(i % 500 < 400 and 3 or #FORMS)]:format(math.random(1 << 30))
      expected[i] = tonumber((items[i]:gsub('"', "")))
    end
    assert(scan("[" .. table.concat(items, ",") .. "]", function(json)
      found = json:column()
    end))
    assert.same({ #items, expected }, { #found, found:list() })
  end)

  it("keeps integers exact", function()
    assert(scan("[[9007199254740993,-2,1e3],9007199254740993]", function(json)
      for place in json:elements() do
        local list = place == 1 and json:column():list() or { json:value(), -2, 1000 }
        assert.same({ 9007199254740993, -2, 1000 }, list)
      end
    end))
  end)

  it(
    "reads columns with nulls, rows that are arrays, and elements that each need a look",
    function()
      assert(scan("[1,2.5,null, 4,5]", function(json)
        local column = json:column()
        assert.same({ 5, { 1, 2.5, nil, 4, 5 } }, { #column, column:list() })
      end))
      assert(scan("[[1,2],[3],[]]", function(json)
        local _, second, all = json:columns { numbers = { 2, "[]" } }
        assert.same({ { 2 }, { 1, 2, 3 } }, { second:list(), all.values:list() })
        assert.same({ { 2, 1, 0 }, { 1, 1, 2 } }, { all.lengths:list(), all.places:list() })
      end))
      assert(scan('[{"k":1,"x":"a"},{"k":2,"x":"b"},{"k":1,"x":"c"}]', function(json)
        local function own()
          return json:record().x
        end
        local meanings = json:columns {
          keep = { "k" },
          read = function(kept)
            return kept.k == 1 and own or "other"
          end,
        }
        assert.same({ "a", "other", "c" }, meanings:list())
      end))
    end
  )

  it("moves the decimal point without a double, and rounds", function()
    local text = '[{"t":1700000000123456.789},{"t":-1.2345},{"t":1.5e-3},{"t":"12"},{"t":1e17}]'
    local times = {}
    for i, row in ipairs(collect(text, { numbers = { "t" }, places = 3 })) do
      times[i] = row[2]
    end
    assert.same({ 1700000000123456789, -1235, 2, 12000, false }, times)
  end)

  it("reads each distinct set of kept fields once", function()
    local text = '[{"k":"a","t":1,"x":1},{"x":2,"t":2,"k":"a"},{"k":"b","t":null,"u":"?"}]'
    local asked = 0
    local rows = collect(text, {
      numbers = { "t", "u" },
      keep = { "k" },
      read = function(kept)
        asked = asked + 1
        return kept.k .. asked
      end,
    })
    assert.same({ { "a1", 1 }, { "a1", 2 }, { "b2", nil, false } }, rows)
  end)

  it("forgets when its memo is full, and stays right", function()
    local parts, asked, wrong = {}, 0, 0
    for i = 1, 140000 do
      parts[i] = ('{"k":%d,"n":%d}'):format(i, i)
    end
    parts[#parts + 1] = parts[1]
    local function read(kept)
      asked = asked + 1
      return kept.k
    end
    local options = { numbers = { "n" }, keep = { "k" }, read = read }
    for _, row in ipairs(collect("[" .. table.concat(parts, ",") .. "]", options)) do
      wrong = wrong + (row[1] == row[2] and 0 or 1)
    end
    assert.same({ #parts, 0 }, { asked, wrong })
  end)

  it("reads records into columns", function()
    local text = '[{"k":1,"id":7,"to":[8,9]},{"k":2,"at":[{"x":0,"line":3}]},{"k":1,"to":[1]}]'
    local columns
    assert(scan(text, function(json)
      columns = { json:columns { numbers = { "id", "to[]", "at[].line" }, keep = { "k" } } }
    end))
    local kept, ids, to, at = table.unpack(columns)
    assert.same({ { { k = 1 }, { k = 2 }, { k = 1 } }, { 7 } }, { kept:list(), ids:list() })
    assert.same({ { 8, 9, 1 }, { 1, 1, 3 } }, { to.values:list(), to.places:list() })
    assert.same({ { 3 }, { 2 } }, { at.values:list(), at.places:list() })
    local _, message = scan('[{"to":[1]},{"to":[true]}]', function(json)
      json:columns { numbers = { "to[]" } }
    end)
    assert.equal([[(text): byte 12: expected numbers for to[], not '{"to":[true]}']], message)
  end)

  it("reads decimals as Lua does, to the last bit", function()
    math.randomseed(26)
    local texts = { "9007199254740993.0", "0.5", "1234567890123456.5", "12345678901234567" }
    for i = #texts + 1, 20000 do
      local format = i % 2 == 0 and "%.17g" or "%." .. math.random(16) .. "f"
      texts[i] = format:format(math.random() * 10 ^ math.random(-3, 12))
    end
    assert(scan("[" .. table.concat(texts, ",") .. "]", function(json)
      for i, number in pairs(json:column()) do
        assert(number == tonumber(texts[i]) + 0.0, texts[i])
      end
    end))
  end)

  it("decodes escapes, words and long integers inside a table", function()
    local text = [[{"s":"\"\\\/\b\f\n\r\t\u0000\u00e9\u20AC","n":[9007199254740993,1e400,null,false,
      18446744073709551616]}]]
    assert(scan(text, function(json)
      local value = json:value()
      assert.equal('"\\/\b\f\n\r\t\0\u{e9}\u{20ac}', value.s)
      assert.same({ 9007199254740993, math.huge, cjson.null, false, 2 ^ 64 }, value.n)
    end))
  end)

  it("flattens a tree, and closes the open elements of one that is cut off", function()
    local text = '{"in":[{"n":1,"in":[{"n":2},{"in":[],"n":3}]},{"n":4}],"n":5}'
    for size, expected in pairs {
      [#text] = { { 2, 3, 1, 4, 5 }, { 3, 3, 5, 5 } },
      [#text:match '^.*"n":3'] = { { 2, nil, 1 }, { 3, 3, 4 } },
    } do
      assert(scan(text:sub(1, size), function(json)
        local _, numbers, parents = json:columns { tree = "in", numbers = { "n" } }
        assert.same(expected, { numbers:list(), parents:list() })
      end))
    end
  end)

  it("reads the members of an object, and has what is no number repaired", function()
    assert(scan('{"7":{"n":1},"ab":{"n":"abc"},"9":{},"10":{"n":[]}}', function(json)
      local _, keys, numbers = json:columns {
        numbers = { "(key)", "n" },
        required = { "n" },
        repair = function(value)
          return type(value) == "string" and #value or value == nil and -1 or nil
        end,
      }
      assert.same({ { 7, 2, 9, 10 }, { 1, 3, -1 } }, { keys:list(), numbers:list() })
    end))
  end)

  it("reads in blocks, and stays right when it forgets between them", function()
    local parts, count, blocks = {}, 0, 0
    for i = 1, 170000 do
      parts[i] = ('{"k":%d,"n":%d}'):format(i % 150000, i % 150000)
    end
    local function read(kept)
      return kept.k
    end
    assert(scan("[" .. table.concat(parts, ",") .. "]", function(json)
      for kept, numbers in json:blocks { numbers = { "n" }, keep = { "k" }, read = read } do
        assert.same({ 0, 0 }, { (kept - numbers):min(), ((kept - numbers):max()) })
        count, blocks = count + #kept, blocks + 1
      end
    end))
    assert.same({ #parts, true }, { count, blocks > 1 })
  end)

  it("leaves members as text, and scans several such arrays as one", function()
    assert(
      scan(
        '[{"a":{"in":[{"n":1}]}},{"a":{"in":[ ]}},{"a":{"in":[{"n":2},{"n":3}]}}]',
        function(json)
          local texts = {}
          for _ in json:records {} do
            table.insert(texts, json:record({ ["in"] = true }).a["in"])
          end
          assert.equal("[ ]", texts[2])
          local inner <close> = json:scan(texts)
          assert.same({ 1, 2, 3 }, select(2, inner:columns { numbers = { "n" } }):list())
        end
      )
    )
  end)

  it("gives each of many records its own fields, and a fault only in its turn", function()
    math.randomseed(19)
    local parts, expected = {}, {}
    for i = 1, 9000 do
      local text = ("x"):rep(math.random(0, 33)) .. ({ "", "\\", '"', '\\"' })[math.random(4)]
      local number = math.random(3) > 1 and i or nil
      expected[i] = { text, number }
      parts[i] = cjson.encode { k = text, n = number, other = { text } }
        .. (" "):rep(math.random(0, 1))
    end
    local options = {
      numbers = { "n" },
      keep = { "k" },
      read = function(kept)
        return kept.k
      end,
    }
    local whole = "[" .. table.concat(parts, ",")
    assert.same(expected, collect(whole .. "]", options))
    assert(scan(whole .. "]", function(json)
      local texts, numbers = json:columns(options)
      for i, row in ipairs(expected) do
        assert(texts[i] == row[1] and numbers[i] == row[2], i)
      end
    end))
    local count = 0
    local _, message = scan(whole .. ',{"k":?}]', function(json)
      for _ in json:records(options) do
        count = count + 1
      end
    end)
    assert.equal(#parts, count)
    assert.matches(("byte %d: expected a value"):format(#whole + 6), message)
  end)

  it("takes half a surrogate pair, NaN and a last comma", function()
    local value
    assert(scan([=[{"\u0061":["\ud83d \ud83d\ude00 \\ud83d",-Infinity,],}]=], function(json)
      value = rebuild(json)
    end))
    assert.same({ a = { "\u{FFFD} \u{1F600} \\ud83d", -math.huge } }, value)
  end)

  it("says where the text is at fault, and what was expected", function()
    for text, message in pairs {
      ['{"a" 1}'] = "byte 5: expected ':', not '1}'",
      ["[1 2]"] = "byte 3: expected ',' or ']', not '2]'",
      ['{"a":[1}}'] = "byte 7: expected ',' or ']', not '}}'",
      ["{a:1}"] = "byte 1: expected a key in quotes, not 'a:1}'",
      ["[1,tru]"] = "byte 3: expected a value, not 'tru]'",
      ['["\\x"]'] = [[byte 5: expected valid JSON, not '"\x"']],
    } do
      assert.same({ nil, "(text): " .. message }, { scan(text, rebuild) })
    end
  end)

  it("ends its loops where the file is cut off, and leaves a partial number out", function()
    local list
    local warnings = scan("[10,20,3", function(json)
      list = json:column():list()
      assert.is_true(json.is_cut)
    end)
    assert.same({ 10, 20 }, list)
    assert.matches("cut off", warnings[1])
  end)

  it("warns of text after the document", function()
    assert.matches("byte 4: skipped the text after the JSON", scan("[1] [2]", rebuild)[1])
  end)

  it("limits nesting, in what is taken and in what is passed over", function()
    local function take(json)
      json:value()
    end
    for _, walk in ipairs { take, rebuild, function() end } do
      assert.same({}, scan(("["):rep(200) .. ("]"):rep(200), walk))
      assert.matches("200", select(2, scan(("["):rep(201) .. ("]"):rep(201), walk)))
      assert.matches("200", select(2, scan(("["):rep(1000000), walk)))
    end
  end)

  it("limits the memory that a parser keeps", function()
    finally(helper.limit("memory", 1 << 20))
    collectgarbage()
    local _, message = scan("[" .. ("1,"):rep(2000000) .. "1]", function(json)
      json:column()
    end)
    assert.matches("memory limit", message)
  end)

  it("refuses to read a value twice", function()
    assert(scan('["a"]', function(json)
      json:value()
      assert.matches("has been read", helper.failure(json.value, json))
    end))
  end)
end)

describe("json.paths", function()
  it("lists the paths in a document that is cut off", function()
    assert.same(
      { [""] = true, a = true, ["a[]"] = true, ["a[].b"] = '"x"', ["a[].c"] = "2", d = true },
      pk.json.paths '[INFO] ready\n{"a":[{"b":"x"},{"b":"y","c":2}],"d":{"e":"cut'
    )
  end)

  it("finds none in other text", function()
    assert.same({}, pk.json.paths "main;parse 12\n[unknown];lex 3\n")
  end)
end)
