--- Runs the benchmarks and prints Markdown. An argument names a group of cases.lua or a study, and
--- GROUP/WORD/WORD picks the cases whose names have those words. A missed target is marked; a wrong
--- result makes the exit status 1.
package.path = "./?.lua;" .. package.path

local groups = require "spec.bench.cases"
local inputs = require "spec.bench.inputs"
local measure = require "spec.bench.measure"

local PAIRS = math.tointeger(tonumber(os.getenv "PAIRS" or 5))
assert(PAIRS and PAIRS > 0, "PAIRS must be a whole number above 0")

--- What is not a race between two commands: each is a module here that prints its own tables.
local STUDIES = { "time", "html", "noise", "trend", "record" }
local COLUMNS =
  { "case", "seconds", "MB", "against", "its seconds", "its MB", "lead", "ratio", "target" }

local wanted, matched, failures = { table.unpack(arg) }, {}, 0

--- Whether the arguments ask for this case. Without arguments, all are wanted that are not `on_request`.
local function is_wanted(group, name)
  local found = #wanted == 0 and not group.on_request
  for _, request in ipairs(wanted) do
    local fits = request:match "[^/]*" == group.name
    for word in request:gmatch "/([^/]+)" do
      fits = fits and name:find(word, 1, true) ~= nil
    end
    found, matched[request] = found or fits, matched[request] or fits
  end
  return found
end

--- The wanted cases of a group, in lists of neighbours that have the same other side.
local function batches_of(group)
  local batches = {}
  for _, case in ipairs(group) do
    if is_wanted(group, case.name) then
      local last = batches[#batches]
      if last and case.other and last[1].other == case.other then
        table.insert(last, case)
      else
        table.insert(batches, { case })
      end
    end
  end
  return batches
end

local function run_group(group, batches)
  local rows, used = {}, {}
  for _, batch in ipairs(batches) do
    for _, case in ipairs(batch) do
      case.ours, case.other = inputs.expand(case.ours), case.other and inputs.expand(case.other)
    end
    for _, row in ipairs(measure.side_by_side(batch, PAIRS)) do
      if row.failure then
        io.stderr:write(("%s/%s: %s\n"):format(group.name, row.case, row.failure))
        failures, row.seconds = failures + 1, "FAILED"
      end
      for column in pairs(row) do
        used[column] = true
      end
      table.insert(rows, row)
    end
  end
  local columns = {}
  for _, column in ipairs(COLUMNS) do
    columns[#columns + 1] = used[column] and column or nil
  end
  print(("\n## %s\n\n%s\n"):format(group.name, group.about))
  measure.print(rows, columns)
end

local plan, studies, names = {}, {}, {}
for i, group in ipairs(groups) do
  plan[i], names[i] = batches_of(group), group.name
end
for _, name in ipairs(STUDIES) do
  names[#names + 1] = name
  studies[#studies + 1] = is_wanted({ name = name }, "") and name or nil
end
for _, request in ipairs(wanted) do
  if not matched[request] then
    io.stderr:write(
      ("No case matches %s. The groups are: %s\n"):format(request, table.concat(names, " "))
    )
    os.exit(2)
  end
end

for i, group in ipairs(groups) do
  if #plan[i] > 0 then
    run_group(group, plan[i])
  end
end
for _, name in ipairs(studies) do
  print(("\n## %s\n"):format(name))
  require("spec.bench." .. name)
end
os.exit(failures == 0, true)
