--- One metric as folded stacks, `main;parse;lex 12` on each line, for flamegraph.pl and its kin.

local nonzero = require "profkit.reports.shared.nonzero"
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

---@param functions profkit.Column
---@return table<string, boolean>
local function names_of(functions)
  local names = {}
  for _, fn in pairs((functions:distinct())) do
    names[fn.name] = true
  end
  return names
end

---What each function is written as. The format has no escapes, so a name that a reader would
---misread has to change.
---@param nodes profkit.Columns
---@param samples profkit.Columns
---@param out profkit.Out
---@return table<profkit.Function, string>
local function spellings(nodes, samples, out)
  local frames, roots, leaves, changes, example = {}, nil, nil, 0, nil
  for _, fn in ipairs(nodes.fn:distinct():list()) do
    local frame = fn.name == "" and "(unnamed)" or pk.text.printable(fn.name):gsub(";", ":")
    if not frame:find "^[%l_]" and misleads_at_start(frame) then
      roots = roots or names_of(nodes.fn:gather(nodes.depth:where { true }))
      frame = roots[fn.name] and frame:gsub(utf8.charpattern, hex, 1) or frame
    end
    -- flamegraph.pl takes two numbers at the end of a line for a before and an after.
    if frame:find("^[%d.]", -1) and frame:find " %d+%.?%d*$" then
      leaves = leaves or names_of(samples.fn:gather(nonzero(samples.cost)))
      frame = leaves[fn.name] and frame:gsub(" (%d+%.?%d*)$", "_%1") or frame
    end
    if frame ~= fn.name then
      changes = changes + 1
      example = example or pk.text.quote(fn.name) .. " is written " .. pk.text.quote(frame)
    end
    frames[fn] = frame
  end
  if example then
    local others = changes > 1 and (" (and %d more)"):format(changes - 1) or ""
    out:warn("the folded format cannot hold every name: " .. example .. others)
  end
  return frames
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

---Adds up the samples whose stacks are spelled alike, so that no line is written twice.
---@param nodes profkit.Columns
---@param samples profkit.Columns
---@param frames table<profkit.Function, string>
---@return profkit.Column nodes one for each line
---@return profkit.Column costs
local function lines_of(nodes, samples, frames)
  local builder <close> = pk.builder()
  local handles <close> = nodes.fn:map(function(fn)
    return builder:fn { name = frames[fn] }
  end)
  local spelled <close> = assert(builder:tree(handles, nodes.parent, samples.node))
  local stacks <close>, costs = spelled:group(samples.cost)
  local order <close> = stacks:order() -- a stack comes before those that extend it
  return samples.node:gather(spelled:find(stacks:gather(order))), costs:gather(order)
end

---@param profile profkit.Profile
---@param options table
---@param out profkit.Out
local function run(profile, options, out)
  require "profkit.reports.shared.export_losses"(profile, options, { name = "folded" })
  local stacks = require "profkit.reports.shared.export_stacks"(profile, out)
  -- Most readers take only whole numbers. A fraction of a count has no finer unit, and stays.
  local unit = pk.units.is_time(stacks.unit) and stacks:whole_unit() or stacks.unit
  if unit ~= stacks.unit then
    out:warn(("the costs are written in ns, because in %s they are fractions"):format(stacks.unit))
  end
  local nodes, samples = stacks:columns "nodes", stacks:columns("samples", { whole = unit == "ns" })
  local frames = spellings(nodes, samples, out)
  local leaves, costs = lines_of(nodes, samples, frames)
  local path_of = stacks:path_joiner(function(fn)
    return frames[fn] or ""
  end, { separator = ";" })
  for _, note in ipairs(profile.cut and profile:notes() or {}) do -- some readers warn of comments
    out:write("# profkit: ", note, "\n")
  end
  local places = nonzero(costs)
  local amounts = costs:gather(places):list()
  for i, leaf in ipairs(leaves:gather(places):list()) do
    local digits = math.type(amounts[i]) == "integer" and amounts[i] or numeral(amounts[i])
    out:write(path_of(leaf)):write(" " .. digits .. "\n")
  end
  if (costs:min() or 0) < 0 then
    out:warn "some costs are negative, and most readers of folded stacks skip those lines"
  elseif #places == 0 then -- An empty file would not be detected as a profile.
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
