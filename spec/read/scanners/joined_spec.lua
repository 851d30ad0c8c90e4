local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"

local parse = parsing.with

describe("scan_joined", function()
  it("asks once about each frame, whatever lines share", function()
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

  it("reads long decimals as Lua does", function()
    math.randomseed(5)
    for _ = 1, 300 do
      local numeral = ("%.16e"):format(math.random() * 10.0 ^ math.random(-300, 15))
      local p = assert(parse("a " .. numeral, function(input, builder)
        input:scan_joined(builder)
      end))
      assert.equal(tonumber(numeral), p.total)
    end
  end)

  it("agrees with a plain sum on random stacks, some of them long", function()
    math.randomseed(3)
    local lines, expected, frames = {}, {}, {}
    for i = 1, 3000 do
      local depth = math.random(i % 50 == 0 and 70 or 6)
      for level = math.min(#frames + 1, math.random(depth)), depth do
        frames[level] = ("f"):rep(({ 1, 8, 27 })[math.random(3)])
      end
      local path = table.concat(frames, ";", 1, depth)
      lines[i], expected[path] = path .. " " .. i, (expected[path] or 0) + i
    end
    for _, asks in ipairs { false, true } do
      local p = assert(parse(table.concat(lines, "\n"), function(input, builder)
        local function frame(text)
          return builder:fn { name = text }
        end
        input:scan_joined(builder, { frame = asks and frame or nil })
      end))
      assert.same(expected, helper.folded(p))
    end
  end)
end)
