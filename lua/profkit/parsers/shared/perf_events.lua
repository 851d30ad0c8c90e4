--- What the names of perf's events say, in perf.data and in the text of `perf script`.

local perf_events = {}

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

return perf_events
