--- Questions on a profile that is already loaded, and propagation through a million functions.

local measure = require "spec.bench.measure"
local pk = require "profkit"

local path, right = measure.input "big.folded"
local list = {
  {
    job = "load big.folded",
    ms = 1000 * measure.seconds(function()
      assert(pk.load(path))
    end),
  },
}

--- Each run has a profile of its own, so that nothing worked out earlier is reused.
local function time(job, action)
  local times = {}
  for i = 1, 5 do
    local p = assert(pk.load(path))
    times[i] = measure.seconds(function()
      action(p)
    end, 1)
  end
  table.sort(times)
  list[#list + 1] = {
    job = job,
    ms = 1000 * times[3],
    target = not job:find " " and math.max(100, list[1].ms / 2) or nil,
  }
end

time("focus", function(p)
  assert(p:focus("storage::").total > 0)
end)
time("hide", function(p)
  assert(p:hide("base::").total == right.total)
end)
time("match", function(p)
  assert(p:match("main;...!net::;storage::;*").total > 0)
end)
time("tree", function(p)
  assert(p:tree().lost_self == right.total)
end)
time("tree by namespace", function(p)
  assert(#p:tree { by = "namespace" } > 0)
end)

local SIZE = 1000000
for _, shape in ipairs { "chain", "cycle" } do
  local started, b = pk.system.now(), pk.builder()
  for i = 1, SIZE do
    b:cost(b:fn { name = "f" .. i }, 1)
  end
  for i = 1, shape == "cycle" and SIZE or SIZE - 1 do
    b:call(i, i < SIZE and i + 1 or 2, { calls = 1 })
  end
  local p, built = assert(b:finish()), pk.system.now()
  assert(p:top(1, { sort = "total" })[1].total == SIZE)
  list[#list + 1] =
    { job = ("a %s of a million: build"):format(shape), ms = 1000 * (built - started) }
  list[#list + 1] =
    { job = ("a %s of a million: propagate"):format(shape), ms = 1000 * (pk.system.now() - built) }
end
measure.print(list, { "job", "ms", "target" })
