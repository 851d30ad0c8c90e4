-- lua5.4 examples/requests.lua requests.profkit
-- Times each request as a span. One search rebuilds an index, and is slow.
local pk = require "profkit"

local recorder <close> = pk.recorder { mode = "sample", rate = 2000, output = arg[1] }

local function render(count)
  local items = {}
  for i = 1, count do
    items[i] = ("<li>%d</li>"):format(i)
  end
  return #table.concat(items)
end

local function rebuild_index()
  local index = {}
  for i = 1, 150000 do
    index[tostring(i)] = i
  end
  return index
end

local function handle(route, id)
  local _ <close> = recorder:span("request", { route = route, id = id })
  if id == 200 then
    rebuild_index()
  end
  render(route == "/search" and 4000 or 1500)
end

recorder:start()
for id = 1, 300 do
  handle(id % 2 == 0 and "/search" or "/cart", id)
end
print(assert(recorder:stop()):rows("latency", { by = "route" }))
