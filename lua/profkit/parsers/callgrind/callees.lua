--- Some writers do not say which file a callee is in, which by the format's rules puts it in its
--- caller's. This moves such a callee to the function that was meant.
---
--- Ids tell namesakes apart. So that they stay apart until then, the parser gives each id after
--- the first of a name its own column.

---@param fn profkit.Function
---@return string
local function name_and_id(fn)
  return ("%s %s"):format(fn.column, fn.name)
end

---@param fn profkit.Function
---@return string
local function identity(fn)
  return ("%q %q "):format(fn.file, fn.module) .. name_and_id(fn)
end

---A callee with no costs of its own becomes the only function with its id that has some. Failing
---that, it becomes the only one with its name.
---@param profile profkit.Profile
---@param has_columns boolean some functions have a column that stands for an id, to be removed
---@return profkit.Profile
return function(profile, has_columns)
  local is_missing, is_wanted, by_id, by_name = {}, {}, {}, {}
  for _, fn in ipairs(profile:unrecorded()) do
    is_missing[identity(fn)], is_wanted[fn.name] = true, true
  end
  for _, fn in ipairs(next(is_missing) and profile:functions() or {}) do
    if is_wanted[fn.name] and not is_missing[identity(fn)] then
      by_id[name_and_id(fn)] = by_id[name_and_id(fn)] == nil and fn
      by_name[fn.name] = by_name[fn.name] == nil and fn
    end
  end
  if not (has_columns or next(by_name)) then
    return profile
  end
  return profile:rewrite {
    rename = function(fn)
      local meant = fn
      if is_wanted[fn.name] and is_missing[identity(fn)] then
        meant = by_id[name_and_id(fn)] or by_name[fn.name] or fn
      end
      if meant ~= fn or fn.column then
        return { name = meant.name, file = meant.file, module = meant.module, line = meant.line }
      end
    end,
  }
end
