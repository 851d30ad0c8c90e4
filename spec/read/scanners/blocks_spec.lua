local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"

local parse = parsing.with

--- Reads "h COST" as a header, and the word after an address as a frame.
local function scan(input, builder)
  input:scan_blocks(builder, {
    offset_mark = "+0x",
    line = function(line)
      local name = line:match "^\t *%x+ (%w+)"
      return name and builder:fn { name = name }
        or line:find "^h" and { header = true, cost = { 3, #line } }
        or nil
    end,
  })
end

describe("scan_blocks", function()
  it("asks once about headers that differ only where it was told", function()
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

  it("takes frames that differ only in their numbers for one, and finds a period", function()
    local asked = {}
    local p = assert(
      parse("h 1\n\t 1a f+0x1 (x)\nh 3\n\t2b f+0xff (x)\n\t2b f+0x (x)\n", function(input, builder)
        input:scan_blocks(builder, {
          offset_mark = "+0x",
          line = function(line)
            asked[#asked + 1] = line
            return line:find "^h" and { header = true, cost = { 3, 3 } }
              or builder:fn { name = "f" }
          end,
        })
      end, { { name = "cycles", kind = "sampled" } })
    )
    assert.same({ "h 1", "\t 1a f+0x1 (x)", "\t2b f+0x (x)" }, asked)
    assert.equal(3, p.metrics[1].period) -- (1 + 9) / (1 + 3), rounded
  end)

  it("tells frames apart by their addresses when asked to", function()
    local p = assert(parse("h\n\t1a f+0x1\n\t2b f+0x2\n\t1a f+0x1\n", function(input, builder)
      input:scan_blocks(builder, {
        offset_mark = "+0x",
        line = function(line)
          return line == "h" and { header = true }
            or { frame = builder:fn { name = line:match "%x+" } }
        end,
      })
    end))
    assert.same({ ["1a;2b;1a"] = 1 }, helper.folded(p))
  end)

  it("leaves out a block that is cut off within a frame's indentation", function()
    local p = assert(parse("h 1\n\t1 a\n\nh 2\n\t1 b\n\t  ", scan))
    assert.same({ a = 1 }, helper.folded(p))
    assert.matches("cut off", p.warnings[1])
  end)

  it("agrees with a plain sum on random stacks, however their numbers are padded", function()
    math.randomseed(5)
    local lines, expected = {}, {}
    for _ = 1, 4000 do
      local cost, names = math.random(999), {}
      lines[#lines + 1] = "h " .. cost
      for level = 1, math.random(9) do
        names[level] = ("g"):rep(math.random(2) == 1 and 1 or 40) .. math.random(2)
        lines[#lines + 1] = ("\t%s%s %s+0x%s"):format(
          (" "):rep(math.random(0, 18)),
          ("a"):rep(math.random(18)),
          names[level],
          ("1"):rep(math.random(18))
        )
      end
      local path = table.concat(names, ";")
      expected[path] = (expected[path] or 0) + cost
    end
    for _, newline in ipairs { "\n", "\r\n" } do
      assert.same(expected, helper.folded(assert(parse(table.concat(lines, newline), scan))))
    end
  end)

  it("has added every whole block by the time that it fails", function()
    local p = assert(parse(("h 1\n\t1 a\n\n"):rep(40) .. "junk\n", function(input, builder)
      assert.is_false(pcall(scan, input, builder))
    end))
    assert.equal(40, p.total)
  end)

  it("reports an overflow where the block that caused it ends", function()
    local text = ("h 1\n\t1 a\n\n"):rep(5)
      .. "h 9223372036854775807\n\t1 a\n\n"
      .. ("h 1\n\t1 a\n\n"):rep(99)
    assert.matches("^%(text%):18: .*overflow", (select(2, parse(text, scan))))
  end)
end)
