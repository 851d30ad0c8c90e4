--- One metric as folded stacks, `main;parse;lex 12` on each line, for flamegraph.pl and its kin.

local pk = require "profkit"

---@param bytes string
---@return string
local function hex(bytes)
  return ("\\x%02x"):rep(#bytes):format(bytes:byte(1, -1))
end

---Whether a line that starts so looks like a comment, a shell's prompt or another kind of file.
---@param frame string
---@return any
local function misleads_at_start(frame)
  return (frame:find "^#" and not frame:find "^#<")
    or frame:find "^[$>]%f[ \0]"
    or frame:find "^PS %u:"
    or frame:find "^ "
    or frame:find "^{[()]"
    or frame:find "^\u{feff}"
end

---The names of the functions that start a stack.
---@param profile profkit.Profile
---@return table<string, boolean>
local function root_names(profile)
  local names, outline = {}, profile:outline { depth = 1 }
  for i = 1, outline.count do
    names[outline.fn[i].name] = true
  end
  return names
end

---The names of the functions that end a stack.
---@param profile profkit.Profile
---@return table<string, boolean>
local function leaf_names(profile)
  local names = {}
  for sample in profile:samples { reuse = true } do
    names[sample.fn.name] = names[sample.fn.name] or sample.cost ~= 0
  end
  return names
end

---The profile with functions that are names alone, so that no stack is written twice. The format
---has no escapes, so a name that a reader would misread has to change.
---@param profile profkit.Profile
---@param out profkit.Out
---@return profkit.Profile
local function renamed(profile, out)
  local roots, leaves, changes, example = nil, nil, 0, nil
  local result = profile:rewrite {
    metric = { name = profile.metric },
    merge_lines = true,
    rename = function(fn)
      local frame = fn.name == "" and "(unnamed)" or pk.text.printable(fn.name):gsub(";", ":")
      if misleads_at_start(frame) then
        roots = roots or root_names(profile)
        frame = roots[fn.name] and frame:gsub(utf8.charpattern, hex, 1) or frame
      end
      -- flamegraph.pl takes two numbers at the end of a line for a before and an after.
      if frame:find " %d+%.?%d*$" then
        leaves = leaves or leaf_names(profile)
        frame = leaves[fn.name] and frame:gsub(" (%d+%.?%d*)$", "_%1") or frame
      end
      if frame ~= fn.name then
        changes = changes + 1
        example = example or pk.text.quote(fn.name) .. " is written " .. pk.text.quote(frame)
      end
      return frame
    end,
  }
  if example then
    local others = changes > 1 and (" (and %d more)"):format(changes - 1) or ""
    out:warn("the folded format cannot hold every name: " .. example .. others)
  end
  return result
end

---A cost in full, as readers of the format do not accept an exponent.
---@param cost number
---@return string
local function numeral(cost)
  local exact = pk.units.exact(cost)
  local sign, first, rest, exponent = exact:match "^(-?)(%d)%.?(%d*)e(.*)"
  local shift = tonumber(exponent or "") --[[@as integer?]]
  if not shift then
    return exact
  elseif shift < 0 then
    return sign .. "0." .. ("0"):rep(-shift - 1) .. first .. rest
  end
  return pk.units.decimal("%.0f", cost)
end

---Iterates over the stacks, depth first: the node and the cost of each.
---@param profile profkit.Profile
---@param whole boolean
---@return fun(): integer?, number
local function costs_by_node(profile, whole)
  local next_sample = profile:samples { order = "stack", reuse = true, whole = whole }
  local sample = next_sample()
  return function()
    local node, sum = sample and sample.node, 0
    while sample and sample.node == node do
      sum = sum + sample.cost
      sample = next_sample()
    end
    return node, sum
  end
end

---@param profile profkit.Profile
---@param out profkit.Out
local function run(profile, _, out)
  local stacks = renamed(require "profkit.reports.shared.export_stacks"(profile, out), out)
  -- Most readers take only whole numbers. A fraction of a count has no finer unit, and stays.
  local unit = pk.units.is_time(stacks.unit) and stacks:whole_unit() or stacks.unit
  if unit ~= stacks.unit then
    out:warn(("the costs are written in ns, because in %s they are fractions"):format(stacks.unit))
  end
  local path_of = stacks:path_joiner(function(fn)
    return fn.name
  end, { separator = ";" })
  for _, note in ipairs(profile.cut and profile:notes() or {}) do -- some readers warn of comments
    out:write("# profkit: ", note, "\n")
  end
  local is_empty = true
  for node, amount in costs_by_node(stacks, unit == "ns") do
    if amount ~= 0 then
      local digits = math.type(amount) == "integer" and amount or numeral(amount)
      out:write(path_of(node)):write(" " .. digits .. "\n")
      is_empty = false
    end
    if amount < 0 then
      out:warn "some costs are negative, and most readers of folded stacks skip those lines"
    end
  end
  if is_empty then -- An empty file is not known to be a profile.
    out:write "(no stack) 0\n"
  end
end

---@type profkit.Report
return {
  about = "folded stacks, for flamegraph.pl, inferno or a script",
  needs = {},
  outputs = { "*.folded" },
  run = run,
}
