--- Tests names against a profile's `drop_frames` and `keep_frames`. As in pprof, a frame that matches
--- the first and not the second is removed with all that it called, and its caller takes the cost.

local module = (...):match "^(.*)%."
local compile = require(module .. ".regexp")
local pk = require "profkit"

---pprof matches a name without its list of arguments, or PowerPC's leading dot.
---@param name string
---@return string
local function without_arguments(name)
  name = name:gsub("^%.", "")
  for position in name:gmatch "()%(" do
    local at = position --[[@as integer]]
    local is_operator = at > 8 and name:sub(at - 8, at + 1) == "operator()"
    if not (is_operator or name:sub(at, at + 20) == "(anonymous namespace)") then
      return name:sub(1, at - 1)
    end
  end
  return name
end

---Gives the test of a function's name, or nil and why there is none.
---@param drop string
---@param keep string?
---@return (fun(name: string?): boolean)?, string?
return function(drop, keep)
  local drops, keeps = compile(drop), compile(keep or "")
  if not (drops and keeps) then
    local field, expression = "drop_frames", drop
    if drops then
      field, expression = "keep_frames", keep
    end
    local problem = "no frames are dropped, as profkit does not understand the %s expression %s; "
      .. "use --prune and --hide, or apply it with: go tool pprof -proto FILE > pruned.pb.gz"
    return nil, problem:format(field, pk.text.quote(expression))
  end
  local is_dropped = {}
  return function(name)
    name = name or ""
    if is_dropped[name] == nil then
      local bare = without_arguments(name)
      is_dropped[name] = name ~= "" and drops(bare) and not (keep and keep ~= "" and keeps(bare))
    end
    return is_dropped[name]
  end
end
