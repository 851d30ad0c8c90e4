--- The rows of the report `instructions`.

local caption = require "profkit.reports.shared.caption"
local expand_tabs = require "profkit.reports.shared.expand_tabs"
local listing = require((...):match "^(.*)%." .. ".listing")
local pk = require "profkit"

local DEFAULT_LIMIT = 20
local HOW_TO_RECORD = {
  callgrind = "record with `valgrind --tool=callgrind --dump-instr=yes`"
    .. ' and, from Lua, load it with { needs = { "instructions", "lines" } }',
  perf = "give the perf.data file itself, and not the text of perf script",
}
local FORMATS_WITH_ADDRESSES =
  "perf.data does, as do pprof's profiles of compiled code and callgrind with --dump-instr=yes"

-- Most instructions of a function have no cost, and people find the others among blanks.
local SELF = { field = "self", kind = "cost", only = "data" }
local SELF_OR_BLANK = {
  field = "self",
  kind = "cost",
  share = true,
  estimated = "self_estimated",
  only = "people",
  value = function(row)
    return row.self ~= 0 and row.self or nil
  end,
}
local ADDRESS = {
  field = "address",
  kind = "number",
  text = function(row)
    return ("%x"):format(row.address)
  end,
}
local TEXT = { field = "text", title = "instruction" }
local WHERE = {
  field = "file",
  title = "where",
  kind = "path",
  text = function(row)
    return row.line and ("%s:%d"):format((row.file or "?"):match "[^/]*$", row.line)
  end,
}
local LINE = { field = "line", kind = "number", only = "data" }
local MODULE = { field = "module", kind = "path", only = "data" }

---@param list table[]
---@param is_in_order boolean so the source of a line is shown once for a run of its instructions
---@return table[]
local function columns_of(list, is_in_order)
  local is_repeat, has_one_name = {}, true
  for i, row in ipairs(list) do
    local previous = list[i - 1] or {}
    is_repeat[row] = is_in_order and row.line == previous.line and row.file == previous.file
    has_one_name = has_one_name and row.name == list[1].name
  end
  local name = { field = "name", title = "function", kind = "name" }
  local source = { field = "source", only = not is_in_order and "data" or nil }
  name.only = is_in_order and has_one_name and "data" or nil
  function source.text(row)
    return not is_repeat[row] and row.source or nil
  end
  return { SELF, SELF_OR_BLANK, ADDRESS, TEXT, WHERE, LINE, name, source, MODULE }
end

---Gives a function from a file and a line to its code.
---@param options table
---@return fun(file: string?, line: integer?): string?
local function source_reader(options)
  local sources, files = pk.sources(options.source, options.source_map), {}
  return function(file, line)
    if file and line then
      files[file] = files[file] or sources:lines(file) or {}
      return files[file][line] and expand_tabs(files[file][line], 8):match "%S.*"
    end
  end
end

---In a listing, the binary is asked first: it also knows the instructions that have no cost.
---@param cost profkit.InstructionCost
---@param is_listing boolean
---@return table
local function row_of(cost, is_listing)
  local frame = cost.frames[#cost.frames] or {}
  local at = (frame.line and is_listing or not cost.line) and frame or cost
  local is_inlined = is_listing and #cost.frames > 1
  return {
    address = listing.number(cost.address),
    text = cost.address.text,
    self = cost.self,
    file = at.line and (at.file or frame.fn and frame.fn.file),
    line = at.line,
    name = cost.fn and not is_inlined and cost.fn.name or frame.name,
    module = cost.address.mapping.path ~= "" and cost.address.mapping.path or nil,
  }
end

---The self cost that has no address, of some functions or of all.
---@param profile profkit.Profile
---@param of profkit.Selector?
---@return number
local function cost_without_address(profile, of)
  local samples = profile:columns("samples", { lines = true })
  local costs, instructions = samples.cost, samples.instruction
  if #instructions:where() == 0 and profile.total ~= 0 and #profile.filters == 0 then
    local advice = HOW_TO_RECORD[profile.format] or FORMATS_WITH_ADDRESSES
    error("instructions: this profile does not say at which addresses its cost fell; " .. advice, 0)
  end
  if of ~= nil then
    local places <close> = samples.fn:where(pk.selector(of))
    costs, instructions = costs:gather(places), instructions:gather(places)
  end
  local placed <close> = instructions:where()
  return #placed < #costs and costs:sum() - costs:gather(placed):sum() or 0
end

---@param profile profkit.Profile
---@param options table
---@return profkit.Rows
return function(profile, options)
  local of, without_address = options.of, cost_without_address(profile, options.of)
  local limit = options.limit or of == nil and DEFAULT_LIMIT or 0
  local symbolizer <close> = pk.symbolizer()
  local notes, footnotes = {}, {}
  local costs, warnings, count
  if of == nil then
    costs, warnings, count = listing.hottest(profile, limit, symbolizer)
  else
    local words, functions =
      type(of) == "string" and of or "the selector", profile:functions():where(of)
    if functions[1] then
      costs, warnings = listing.of(profile, of, functions, symbolizer)
    else
      costs, warnings = {}, { functions.warnings[#functions.warnings] }
    end
    notes[1] = ("%s: %s"):format(words, pk.text.plural(#functions, "function"))
  end
  local list, source_at = {}, source_reader(options)
  for i, cost in ipairs(costs) do
    list[i] = row_of(cost, of ~= nil)
    list[i].source = source_at(list[i].file, list[i].line)
    list[i].self_estimated = profile.self_estimated or nil
  end
  if without_address ~= 0 then
    footnotes[1] = caption.cost(profile, without_address) .. " has no address."
  end
  local is_ranked = of == nil or limit > 0
  local rows = pk.rows(list, {
    profile = profile,
    noun = "instructions",
    count = count or #list,
    notes = notes,
    warnings = warnings,
    footnotes = footnotes,
    extra = { without_address = without_address },
    columns = columns_of(list, not (is_ranked or options.sort)),
  })
  rows = is_ranked and rows:sort("self"):limit(limit) or rows
  return options.sort and rows:sort(options.sort, options.sort == "address" and "ascending" or nil)
    or rows
end
