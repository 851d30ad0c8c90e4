--- Which colour a frame gets. A paint is the name of a class in palette.css.

local pk = require "profkit"

local paints = {}

local HUES, WARM_HUES, MAX_STRENGTH = 10, { 1, 4, 6 }, 4
local DOMAINS = { com = true, org = true, io = true, net = true, java = true }

---By module, directory, file or namespace: the first way that tells functions apart, and
---knows a good part of them, is used.
---@type (fun(fn: profkit.Function): string?)[]
local GROUPINGS = {
  function(fn)
    return fn.module
  end,
  function(fn)
    return fn.file and (fn.file:match "^(.+)[/\\]" or fn.file)
  end,
  function(fn)
    return fn.file
  end,
  function(fn)
    local first = fn.name:match "^([%w_]+)[:./\\]"
    if fn.name:sub(-4) == "_[k]" then
      return "kernel"
    end
    return DOMAINS[first] and fn.name:match "^%a+[./][%w_]+" or first
  end,
}

---@alias profkit.Legend { paint: string, label: string }[]

---@param fns profkit.Function[]
---@param costs number[]
---@param group_of fun(fn: profkit.Function): string?
---@return table[] groups with `label` and `cost`, the costliest first
---@return table<profkit.Function, table> by_function
---@return integer known how many of `fns` are in a group
local function grouped(fns, costs, group_of)
  local groups, by_label, by_function, known = {}, {}, {}, 0
  for i, fn in ipairs(fns) do
    local label = not by_function[fn] and group_of(fn)
    if label and not by_label[label] then
      groups[#groups + 1] = { label = label, cost = 0.0 }
      by_label[label] = groups[#groups]
    end
    local group = label and by_label[label] or by_function[fn]
    if group then
      group.cost, by_function[fn] = group.cost + math.abs(costs[i] or 0), group
      known = known + 1
    end
  end
  return pk.rows(groups, { columns = { "cost" } }):sort "cost", by_function, known
end

---With nothing to group by, colour only sets neighbours apart.
---@param fn profkit.Function
---@return string
local function by_name(fn)
  return "hue" .. WARM_HUES[(#fn.name + (fn.name:byte(-1) or 0)) % #WARM_HUES + 1]
end

---Gives the costliest modules, or directories, a hue each.
---@param fns profkit.Function[] may repeat
---@param costs number[]
---@return fun(fn: profkit.Function): string paint_of
---@return profkit.Legend
function paints.by_origin(fns, costs)
  for way, group_of in ipairs(GROUPINGS) do
    local groups, by_function, known = grouped(fns, costs, group_of)
    if #groups > 1 and known >= #fns / 5 then
      local legend, is_path = {}, way < #GROUPINGS
      for i = 1, math.min(#groups, HUES) do
        local label = is_path and groups[i].label:match "^.*[/\\](.+)" or groups[i].label
        groups[i].paint = "hue" .. i
        legend[i] = { paint = groups[i].paint, label = label }
      end
      return function(fn)
        return by_function[fn] and by_function[fn].paint or "plain"
      end,
        legend
    end
  end
  return by_name, {}
end

---@type profkit.Legend
paints.CHANGE_LEGEND = {
  { paint = "up3", label = "costs more" },
  { paint = "plain", label = "about the same" },
  { paint = "down3", label = "costs less" },
  { paint = "gone", label = "vanished" },
}

---The paint that a frame has for its figures, if any: its change, or its sign.
---@param frames profkit.Frames
---@param i integer
---@return string?
function paints.by_figures(frames, i)
  local new, base = frames.total[i], frames.base and frames.base[i]
  if not base then
    return new < 0 and "negative" or nil
  elseif new == base then
    return "plain"
  elseif new == 0 then
    return "gone"
  end
  -- A thin frame doubles by chance, so its change counts for less.
  local change = (new - base) / (frames.width[i] + frames.width[0] / 25)
  local strength = math.min(math.floor(math.abs(change) * 10 + 0.5), MAX_STRENGTH)
  return strength == 0 and "plain" or (change > 0 and "up" or "down") .. strength
end

return paints
