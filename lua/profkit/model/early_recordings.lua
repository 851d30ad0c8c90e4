--- Migrates the Lua recordings that the first release exported as pprof or callgrind. In those, a
--- function has no module and every callback is "(anonymous)". Only a newer recording can supply
--- either, so the migration is done on a sum, and only if such a file went into it.

local util = require "profkit.base.util"

local early_recordings = {}

---@param fn profkit.Function
---@return string
local function place(fn)
  return ("%s:%s:%s"):format(fn.file, fn.line, fn.column)
end

---"mixed" is a part of a sum that a worker made.
local FORMATS = util.set { "pprof", "callgrind", "mixed" }

---Whether a profile may be such a recording. The files have no version, so this goes by content.
---@param profile profkit.Profile
---@return boolean
function early_recordings.is_one(profile)
  if not FORMATS[profile.format] or not profile._data.store:strings_with(".lua")[1] then
    return false
  end
  for _, fn in ipairs(profile._data:used()) do
    if fn and not fn.module and fn.file and fn.file:find "%.lua$" then
      return true
    end
  end
  return false
end

---Gives the old functions the modules and names that the newer ones in a sum have.
---@param sum profkit.Profile
---@return profkit.Profile
function early_recordings.migrate(sum)
  local functions, modules, callbacks, changes = sum._data:used(), {}, {}, {}
  for _, fn in ipairs(functions) do
    if fn and fn.file then
      modules[fn.file] = modules[fn.file] or fn.module
      if fn.name:find "%) callback$" then
        callbacks[place(fn)] = fn
      end
    end
  end
  for _, fn in ipairs(functions) do
    if fn and fn.name == "(anonymous)" and not fn.module and callbacks[place(fn)] then
      changes[fn] = callbacks[place(fn)]
    elseif fn and not fn.module and modules[fn.file] and fn.file:find "%.lua$" then
      changes[fn] = util.merged(fn, { module = modules[fn.file] })
    end
  end
  local function rename(fn)
    return changes[fn]
  end
  return next(changes) and sum:rewrite { rename = rename } or sum
end

return early_recordings
