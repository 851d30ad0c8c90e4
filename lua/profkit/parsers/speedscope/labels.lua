--- The labels of one profile of a speedscope file. All that the file gives is a name.

local lpeg = require "lpeg"

local Cg, Ct, P, R = lpeg.Cg, lpeg.Ct, lpeg.P, lpeg.R

local id = R("09", "az", "AZ") ^ 1
local quoted_name = '"' * Cg((1 - P '"' * -1) ^ 1, "thread") ^ -1 * '"'
local py_spy = ("Process " * Cg(id, "process") * " ") ^ -1
  * ("Thread " * Cg(id, "tid") * " " * quoted_name)
local dotnet = "Thread (" * Cg(id, "tid") * ")"
local thread_name = Ct((py_spy + dotnet) * -1)

-- profkit's export spells out the labels: `pid=1, thread=main`.
local key = (1 - lpeg.S "=, ") ^ 1
local value = (1 - ", " * key * "=") ^ 0
local pair = "thread=" * Cg(value, "thread")
  + "process=" * Cg(value, "process")
  + "tid=" * Cg(value, "tid")
  + "activity=" * Cg(value, "activity")
  + key * "=" * value
local exported_name = Ct(pair * (", " * pair) ^ 0)

---@param file profkit.speedscope.File
---@param place integer the profile's, from 1
---@return table<string, string|integer>
return function(file, place)
  local name = file.profiles[place].name
  if type(name) ~= "string" or name == "" then
    return { profile = place }
  end
  local labels = thread_name:match(name)
  if labels then
    labels.thread = labels.thread or labels.tid
  elseif tostring(file.exporter):find "^profkit@" then
    labels = exported_name:match(name) or {}
  else
    labels = { thread = #file.profiles > 1 and name or nil }
  end
  labels.profile = name
  return labels
end
