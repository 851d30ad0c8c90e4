--- The warnings that an agent's recording has earned.

local pk = require "profkit"

local NOTABLE_SHARE = 0.05
local ENOUGH_SAMPLES = 50

local BY_KIND = {
  {
    "unplaced",
    "%s of the time is (host or C code): the host's own work, or a C call on the first line of a"
      .. " function that the host called. Wrap such functions in agent.entry to tell which",
  },
  {
    "gap",
    "%s of the time is (C code or collector): this Lua is sampled by counting instructions, and"
      .. " none ran. It includes coroutines that were made before the start, and a host's own work"
      .. " unless the functions that it calls are wrapped in agent.entry",
  },
}

---@param file profkit.AgentFile
---@param test fun(sample: integer): boolean
---@return integer
local function cost_where(file, test)
  local sum = 0
  for i, cost in ipairs(file.samples.cost) do
    sum = sum + (test(i) and cost or 0)
  end
  return sum
end

---@param builder profkit.Builder
---@param file profkit.AgentFile
---@param version integer
return function(builder, file, version)
  local function is_notable(cost)
    return cost > file.total * NOTABLE_SHARE
  end
  -- The first caveat of version 1 is always there, and on LuaJIT is about (C code).
  local skips_first = version == 1
    and file.sampler == "timer"
    and not is_notable(cost_where(file, function(i)
      local fn = file.functions[file.nodes.fn[file.samples.node[i]]]
      return fn and fn.name == "(C code)"
    end))
  for i = skips_first and 2 or 1, #file.caveats do
    builder:warn(file.caveats[i])
  end
  if file.loads[1] then
    return -- what it shows was timed, and not sampled
  end
  for _, caveat in ipairs(BY_KIND) do
    local cost = cost_where(file, function(i)
      return file.samples.kind[i] == caveat[1]
    end)
    if is_notable(cost) then
      builder:warn(caveat[2]:format(pk.units.percent(cost, file.total)))
    end
  end
  if file.spans.node[1] and file.clock == "cpu" then
    builder:warn "spans leave out waiting, as this Lua has no wall clock; give agent.start a clock"
  end
  local count = #file.samples.cost
  if file.total == 0 then
    builder:warn "there are no samples: the program used too little CPU time after agent.start"
  elseif count < ENOUGH_SAMPLES then
    local advice = file.host == "neovim" and "profkit record nvim times a start-up exactly"
      or "record for longer"
    builder:warn(("too few samples (%d) for their shares to be trusted; %s"):format(count, advice))
  end
end
