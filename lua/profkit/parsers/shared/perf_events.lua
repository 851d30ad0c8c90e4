--- What perf's command line and its events' names say, in perf.data and in the text of `perf script`.

local perf_events = {}

local MAX_THREAD_NAME = 15
local KINDS_OF_CORE = { "^cpu_%a+$", "^armv%d_", "^apple_.*_pmu$" }

---A processor with several kinds of core has an event for each kind, such as `cpu_atom/cycles/P`.
---Together they measure one thing, which on other processors is `cycles:P`.
---@param event string
---@return string
function perf_events.metric_name(event)
  local pmu, name, modifiers = event:match "^([%w_]+)/([^/]+)/(%a*)$"
  for _, kind in ipairs(pmu and KINDS_OF_CORE or {}) do
    if pmu:find(kind) then
      return modifiers == "" and name or name .. ":" .. modifiers
    end
  end
  return event
end

---@param event string
---@return boolean
function perf_events.is_off_cpu(event)
  return event:find "^offcpu%-time" ~= nil
end

---The command that perf ran: its own arguments, from the one that names the first program that
---was executed. If perf watched anything else, it is perf's own command.
---@param words string[] of perf's command line
---@param program string? as the kernel names a thread
---@return string?
function perf_events.command(words, program)
  for i = 3, #words do
    local name = (words[i]:match "^.*/(.*)" or words[i]):sub(1, MAX_THREAD_NAME)
    if words[i] == "--all-cpus" or words[i]:find "^%-[gq]*a[gq]*$" then
      break
    elseif name == program and words[i - 1] ~= "-o" and words[i - 1] ~= "--output" then
      return table.concat(words, " ", i)
    end
  end
  return words[2] and "perf " .. table.concat(words, " ", 2)
end

return perf_events
