--- Which colour a frame gets. A paint is the name of a class in palette.css.

local pk = require "profkit"

local paints = {}

local HUES, WARM_HUES, MAX_STRENGTH = 10, { 1, 4, 6 }, 4
local DOMAINS = { com = true, org = true, io = true, net = true, java = true }

---@param path string
---@return string
local function directory_of(path)
  return path:match "^(.+)[/\\]" or path
end

---@param name string
---@return string?
local function namespace_of(name)
  if name:sub(-4) == "_[k]" then
    return "kernel"
  end
  local first = name:match "^([%w_]+)[:./\\]"
  return DOMAINS[first] and name:match "^%a+[./][%w_]+" or first
end

---@alias profkit.Grouping { field: string, label_of?: fun(text: string): string? }

---By module, directory, file or namespace: the first way that tells functions apart, and
---knows a good part of them, is used.
---@type profkit.Grouping[]
local GROUPINGS = {
  { field = "module" },
  { field = "file", label_of = directory_of },
  { field = "file" },
  { field = "name", label_of = namespace_of },
}

---@alias profkit.Legend { paint: string, label: string }[]

---@param fns profkit.Function[]
---@param costs number[]
---@param grouping profkit.Grouping
---@return table[] groups with `label` and `cost`, the costliest first
---@return table<string, table|false> by_text the group of each value of the field
---@return integer known how many of `fns` are in a group
local function grouped(fns, costs, grouping)
  local field, label_of = grouping.field, grouping.label_of or tostring
  local groups, by_label, by_text, known = {}, {}, {}, 0
  for i = 1, #fns do
    local text = fns[i][field]
    if text and by_text[text] == nil then
      local label = label_of(text)
      if label and not by_label[label] then
        by_label[label] = { label = label, cost = 0.0 }
        table.insert(groups, by_label[label])
      end
      by_text[text] = by_label[label] or false
    end
    local group = by_text[text]
    if group then
      group.cost, known = group.cost + math.abs(costs[i] or 0), known + 1
    end
  end
  return pk.rows(groups, { columns = { "cost" } }):sort "cost", by_text, known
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
  for way, grouping in ipairs(GROUPINGS) do
    local groups, by_text, known = grouped(fns, costs, grouping)
    if #groups > 1 and known >= #fns / 5 then
      local legend, is_path = {}, way < #GROUPINGS
      for i = 1, math.min(#groups, HUES) do
        local label = is_path and groups[i].label:match "^.*[/\\](.+)" or groups[i].label
        groups[i].paint = "hue" .. i
        legend[i] = { paint = groups[i].paint, label = label }
      end
      return function(fn)
        local group = by_text[fn[grouping.field]]
        return group and group.paint or "plain"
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
