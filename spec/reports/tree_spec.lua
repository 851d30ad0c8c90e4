local cjson = require "cjson"
local helper = require "spec.support.helper"
local pk = require "profkit"

local function sample()
  local b = pk.builder()
  for _, fn in ipairs {
    { 40, "read", "fs/ext4/file.c" },
    { 10, "write", "./fs/ext4/../ext4/file.c" },
    { 20, "open", "fs/open.c" },
    { 15, "std::io::copy", "/usr/include/io/copy.h", "/lib/libc.so" },
    { 1, "close", "fs/open.c" },
    { 14, "mystery" },
  } do
    b:cost(b:fn { name = fn[2], file = fn[3], module = fn[4] }, fn[1])
  end
  return assert(b:finish())
end

local function listed(rows)
  local lines = {}
  for i, row in ipairs(rows) do
    lines[i] = table.concat({ row.depth, row.kind, row.path, row.self }, " ")
  end
  return lines
end

describe("tree", function()
  local p = sample()

  it("rolls up heaviest first, and joins only children", function()
    assert.same({
      "1 dir fs 71",
      "2 file fs/ext4/file.c 50",
      "3 function fs/ext4/file.c:read 40",
      "3 function fs/ext4/file.c:write 10",
      "2 file fs/open.c 21",
      "3 function fs/open.c:open 20",
      "3 function fs/open.c:close 1",
      "1 file /usr/include/io/copy.h 15",
      "2 function /usr/include/io/copy.h:std::io::copy 15",
    }, listed(p:tree()))
  end)

  it("sums what is below the threshold, stops at a depth, and lists by level", function()
    assert.same(
      { "1 dir fs 71", "2 file fs/ext4/file.c 50", "2 rest fs/(1 more) 21", "1 rest (1 more) 15" },
      listed(p:tree { threshold = 50, depth = 2 })
    )
    assert.same({
      "1 dir fs 71",
      "1 file /usr/include/io/copy.h 15",
      "2 file fs/ext4/file.c 50",
      "2 file fs/open.c 21",
    }, listed(p:tree { levels = true, limit = 4 }))
  end)

  it("rolls up by module, namespace or function", function()
    assert.same({ "1 file /lib/libc.so 15" }, listed(p:tree { by = "module", depth = 1 }))
    assert.same({ "1 dir std::io 15" }, listed(p:tree { by = "namespace", depth = 1 }))
    assert.same(
      { "1 dir 4 60", "1 dir 5 11" },
      listed(p:tree {
        depth = 1,
        by = function(fn)
          return #fn.name < 6 and { #fn.name } or nil
        end,
      })
    )
  end)

  it("accounts for the functions that are lost", function()
    local dir <close> = helper.directory()
    assert.matches("5 functions found, 1 lost: 14 %(14.0%%%)", p:report "tree")
    local report = cjson.decode((p:report("tree", { as = "json", lost = dir:file "lost" })))
    assert.same({ { name = "mystery", self = 14 } }, report.lost)
    assert.equal("14\tmystery\n", helper.read(dir:file "lost"))
  end)
end)

describe("calltree", function()
  local p = helper.stacks { ["m;a;x"] = 50, ["m;a"] = 10, ["m;b;x"] = 38, ["m;c"] = 1, ["m;d"] = 1 }

  it("shows shares of the parent, the hot path and what is left out", function()
    assert.matches(
      [[
total       %  of parent  self     function
  100  100.0%     100.0%     0  *  m
   60   60.0%      60.0%    10  *  ├ a
   50   50.0%      83.3%    50  *  │ └ x
   38   38.0%      38.0%     0     ├ b
   38   38.0%     100.0%    38     │ └ x
    2    2.0%       2.0%           └ (2 more)
]],
      p:report("calltree", { threshold = 5 }),
      1,
      true
    )
  end)

  it("inverts", function()
    local lines = {}
    for i, row in ipairs(p:calltree { inverted = true, threshold = 20 }) do
      lines[i] = row.depth .. row.name .. row.total
    end
    assert.same({ "1x88", "2a50", "3m50", "2b38", "3m38", "1(3 more)12" }, lines)
  end)
end)
