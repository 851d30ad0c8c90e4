--- Keeps the stacks that contain a path, root first: `parse;...!lex;malloc`.

---@param step profkit.Selector
---@return profkit.Step
local function as_step(step)
  if type(step) == "table" and step.without then
    return { run = true, without = step.without }
  end
  local trimmed = type(step) == "string" and step:match "^%s*(.-)%s*$"
  if not trimmed then
    return { frame = step }
  elseif trimmed == "" or trimmed == "...!" then
    error("match: a step is empty; write * for any one frame, or ... for any run of frames", 0)
  elseif trimmed == "*" then
    return {}
  elseif trimmed == "..." or trimmed:sub(1, 4) == "...!" then
    return { run = true, without = trimmed:match "^%.%.%.!%s*(.*)" }
  end
  return { frame = trimmed }
end

---@type profkit.Filter
return {
  about = "keep the stacks that contain a path, root first: steps between ; are a selector, * (any frame), ... (any run of frames) or ...!SELECTOR (a run without such a frame)",
  needs = {},
  argument = "PATH",
  apply = function(profile, path)
    local steps = {}
    if type(path) == "string" then
      for step in (path .. ";"):gmatch "([^;]*);" do
        steps[#steps + 1] = as_step(step)
      end
    elseif type(path) == "table" and not path.name then -- a list, and not a row
      for i, step in ipairs(path) do
        steps[i] = as_step(step)
      end
    else
      steps[1] = as_step(path)
    end
    return profile:rewrite { path = steps }
  end,
}
