local cjson = require "cjson"
local helper = require "spec.support.helper"
local pk = require "profkit"

local PATH = "spec/fixtures/heapsnapshot/shop.heapsnapshot"
local TEXT = helper.read(PATH)

local function failure(text)
  local p, message = pk.parse(text, { parser = "heapsnapshot" })
  assert.is_nil(p)
  return message
end

describe("the parser heapsnapshot", function()
  it(
    "gives holding paths, past weak edges and the stack, with a WeakMap's value on its key",
    function()
      local p = assert(pk.load(PATH))
      assert.equal("heapsnapshot", p.format)
      assert.same({
        global = 10,
        ["global;handler"] = 60,
        ["global;handler;(code)"] = 75,
        ["global;shop"] = 20,
        ["global;shop;carts"] = 30,
        ["global;shop;carts;[*]"] = 100,
        ["global;shop;carts;[*];(weak entry)"] = 1000,
        ["global;shop;last"] = 5,
        ["global;shop;notes"] = 46,
        ["global;shop;users"] = 50,
        ["global;shop;users;[*]"] = 300,
        ["global;shop;users;[symbol]"] = 200,
        ["(unreachable)"] = 7,
      }, helper.folded(p))
      assert.equal(107, p:where_label("type=Cart").total)
      local retained = p:use "retained_bytes"
      assert.same({ 30, 46, 1300 }, {
        retained:focus("carts").total,
        retained:focus("notes").total,
        retained:focus("shared").total,
      })
    end
  )

  it("gives an object with two holders one path, in whatever order they are listed", function()
    local snapshot = cjson.decode(TEXT)
    local OBJECT, SYNTHETIC, PROPERTY, SHORTCUT, WIDTH = 3, 9, 2, 5, 5
    snapshot.strings = { "", "global", "setTimeout", "setInterval" }
    -- stylua: ignore
    snapshot.nodes = { SYNTHETIC, 0, 1, 0, 1,  OBJECT, 1, 3, 10, 2,  OBJECT, 0, 5, 500, 0 }
    for _, order in ipairs { { 2, 3 }, { 3, 2 } } do
      snapshot.edges =
        { SHORTCUT, 0, WIDTH, PROPERTY, order[1], 2 * WIDTH, PROPERTY, order[2], 2 * WIDTH }
      local parts = {}
      for i, key in ipairs { "snapshot", "nodes", "edges", "strings" } do
        parts[i] = ('"%s": %s'):format(key, cjson.encode(snapshot[key]))
      end
      local p = assert(pk.parse("{" .. table.concat(parts, ",") .. "}"))
      assert.same({ global = 10, ["global;setInterval"] = 500 }, helper.folded(p))
    end
  end)

  it("keeps no value, and no key that is data", function()
    local p = assert(pk.load(PATH))
    for _, report in ipairs { "folded", "labels", "callgrind" } do
      assert.not_matches("secret", helper.report(p, report))
    end
    assert.equal(300, p:where_label("type=Detached <div>").total)
  end)

  it("reads the keys in sorted order too", function()
    local parts = {}
    for i, key in ipairs { "edges", "nodes", "snapshot", "strings" } do
      parts[i] = ('"%s": %s'):format(key, cjson.encode(cjson.decode(TEXT)[key]))
    end
    assert.equal(1903, assert(pk.parse("{" .. table.concat(parts, ",\r\n") .. "}")).total)
  end)

  it("does not add up snapshots, unless Node's names for them tell two processes", function()
    local dir <close> = helper.directory()
    local function named(process, number)
      local name = ("Heap.20260101.120000.%d.0.%03d.heapsnapshot"):format(process, number)
      return assert(pk.load(dir:file(name, TEXT)))
    end
    assert.matches("one heap", select(2, pk.merge { named(7, 1), named(7, 2) }))
    assert.matches("one heap", select(2, pk.merge { pk.load(PATH), pk.load(dir:file("b", TEXT)) }))
    assert.equal(2 * 1903, pk.merge({ named(7, 1), named(8, 1) }).total)
  end)

  it("refuses a snapshot that is cut off or damaged", function()
    for length = 20, #TEXT - 4, 37 do
      assert.matches("cut off", failure(TEXT:sub(1, length)))
    end
    for message, change in pairs {
      ["as many edges"] = { '"nodes":%[9,0,1,0,2', '"nodes":[9,0,1,0,3' },
      ["5 numbers for each node"] = { '"nodes":%[', '"nodes":[1,' },
      ["whole numbers"] = { '"nodes":%[9,0,1,0', '"nodes":[9,0,1,-1' },
      ["not null"] = { '"edges":%[1,1,5', '"edges":[1,1,null' },
      ["only the types"] = { '"nodes":%[9', '"nodes":[99' },
      ["lead to a node"] = { '"edges":%[1,1,5', '"edges":[1,1,5000' },
      ["field self_size"] = { "self_size", "size" },
    } do
      assert.matches(message, failure((TEXT:gsub(change[1], change[2]))))
    end
  end)
end)
