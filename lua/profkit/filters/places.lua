--- Moves a position out of each function's name, as in py-spy's `f (app.py:12)`, into its file and
--- line. The frames of one function's lines, or of its compiled versions, become that function.

local pk = require "profkit"

---@type profkit.Filter
return {
  about = "move positions such as f (app.py:12), and the marks of JITs, out of names",
  needs = {},
  apply = function(profile)
    local frames, functions = {}, {}
    for _, row in ipairs(profile:functions { sort = "name" }) do
      local place = not row.file and pk.names.place(row.name)
      if place then
        local fn = { name = place.name, file = place.file }
        if place.is_start then
          fn.line, fn.column = place.line, place.column
        elseif not place.file then
          fn.module = row.module
        end
        local key = pk.identity(fn)
        fn = functions[key] or fn
        functions[key], fn.module = fn, fn.module or row.module
        -- Where a function starts is not known, but the first line that was seen is near it.
        fn.line = place.line and math.min(place.line, fn.line or place.line) or fn.line
        frames[pk.identity(row)] = { { fn = fn, line = not place.column and place.line or nil } }
      end
    end
    if not next(frames) then
      return profile
    end
    if profile.shape ~= "stacks" then -- renaming keeps a graph's totals from counting a cost twice
      return profile:rewrite {
        rename = function(fn)
          local found = frames[pk.identity(fn)]
          return found and found[1].fn
        end,
      }
    end
    return profile:rewrite {
      expand = function(fn)
        return frames[pk.identity(fn)]
      end,
    }
  end,
}
