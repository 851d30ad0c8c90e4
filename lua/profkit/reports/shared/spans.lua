--- The spans that the reports latency and slowest look at.

local pk = require "profkit"

local NONE = "this profile has no single calls. They come from Chrome traces, speedscope's evented "
  .. "profiles, JFR's events with a duration, and recorder:span; not from samples, sums or exports"

---The columns of the spans of some functions, or of all, and what to tell the reader of them.
---@param profile profkit.Profile
---@param of profkit.Selector?
---@return profkit.Columns spans
---@return string[] warnings
return function(profile, of)
  if not profile.has_spans then
    error(
      #profile.sources > 1 and "merging files drops their single calls; ask about one file" or NONE,
      0
    )
  end
  local spans, warnings = profile:columns("spans", { lines = true }), {}
  if of ~= nil then
    local chosen <close> = spans.fn:where(pk.selector(of))
    for _, name in ipairs { "time", "duration", "fn", "labels", "arguments" } do
      spans[name] = spans[name]:gather(chosen)
    end
    spans.count = #chosen
    if spans.count == 0 then
      local words = type(of) == "string" and pk.text.quote(of) or "the selector"
      local advice = type(of) == "string" and pk.text.pattern_advice(of)
        or "latency without --of lists their names"
      warnings[1] = words .. " matches no single call; " .. advice
    end
  end
  if spans.dropped > 0 then
    local message = "%s shorter than %s did not fit in profkit.limits.spans, and are left out"
    table.insert(
      warnings,
      message:format(pk.text.plural(spans.dropped, "call"), pk.units.format(spans.least, "ns"))
    )
  end
  return spans, warnings
end
