--- Checks `locate` and `tree` against tree.expected.json: build/lua spec/corpus/tree.lua DIRECTORY.
package.path = "./?.lua;" .. package.path

local assert = require "luassert"
local cjson = require "cjson"
local helper = require "spec.support.helper"
local pk = require "profkit"

local right = cjson.decode(helper.read(arg[1] .. "/tree.expected.json"))
local p = pk.load(arg[1] .. "/" .. right.profile):locate(arg[1] .. "/" .. right.tags)
local rows, directories = p:tree { depth = 1 }, {}
for _, row in ipairs(rows) do
  directories[row.path:match "^[^/]*"] = row.self
end
assert.same(right.directories, directories)
assert.same(
  { right.total, right.lost, right.lost_symbols },
  { p.total, rows.lost_self, #rows.lost }
)
assert.matches(
  ("top directory of %d functions costing %d "):format(right.ambiguous_symbols, right.ambiguous),
  p.warnings[1]
)
print "The source tree matches its answers."
