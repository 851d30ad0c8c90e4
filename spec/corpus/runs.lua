--- Checks diff and check on repeated runs of one program: build/lua spec/corpus/runs.lua DIRECTORY.
--- old-1 to old-10 are one binary; in new-1 to new-5 main.checksum does twice the work, and
--- main.normalize is renamed main.canonical.

local pk = require "profkit"

local function runs(name, count)
  local list = {}
  for i = 1, count do
    list[i] = assert(pk.load(("%s/%s-%d.pb.gz"):format(arg[1], name, i)))
  end
  return list
end

local old, new = runs("old", 10), runs("new", 5)
local splits, false_alarms, found, renamed = 0, 0, 0, 0
for mask = 0, 1023 do
  local sides = { {}, {} }
  for i, run in ipairs(old) do
    table.insert(sides[(mask >> (i - 1) & 1) + 1], run)
  end
  if #sides[1] == 5 then
    splits = splits + 1
    false_alarms = false_alarms
      + (pk.check { base = sides[1], new = sides[2], max_increase = 2 } and 0 or 1)
    local passed, _, diff = pk.check { base = sides[1], new = new, max_increase = 2 }
    local rows = diff:rows()
    found = found
      + (not passed and rows[1].name == "main.checksum" and rows[1].status == "slower" and 1 or 0)
    renamed = renamed + (rows:where("=main.canonical")[1].status == "renamed" and 1 or 0)
  end
end
print(
  ("Of %d choices of five old runs: %d false alarms against the other five; against the new runs, the regression came first in %d and the rename was seen in %d."):format(
    splits,
    false_alarms,
    found,
    renamed
  )
)
assert(false_alarms <= splits * 0.05 and found >= splits * 0.95 and renamed >= splits * 0.95)
