--- Joins gprof's tables into one profile. Both give a function's self time, and the call graph
--- lists each call twice; all count once. gprof shares time among callers by their counts of
--- calls, so every inclusive figure is an estimate.

local module = (...):match "^(.*)%."
local read_listing = require(module .. ".listing")

---What gprof has a number for: a function or, with `--line`, a piece of one.
---@class profkit.GprofSymbol
---@field name string
---@field entry? profkit.GprofRow its primary line
---@field flat? profkit.GprofRow
---@field file? string
---@field line? integer with `--line`, where its time fell
---@field handle? integer

---@param listing profkit.GprofListing
---@return profkit.GprofSymbol[] in order
---@return table<string, profkit.GprofSymbol> by_index
local function graph_symbols(listing)
  local symbols, by_index = {}, {}
  local function find(row)
    if not by_index[row.index] then
      by_index[row.index] = { name = row.name }
      table.insert(symbols, by_index[row.index])
    end
    return by_index[row.index]
  end
  for _, entry in ipairs(listing.entries) do
    find(entry).entry = entry
  end
  for _, arc in ipairs(listing.arcs) do
    find(arc.caller)
    find(arc.callee)
  end
  return symbols, by_index
end

---GNU's flat profile has no indexes, and static functions may share a name: so a row goes to the
---symbol that has its figures too, and failing that to any of its name.
---@param rows profkit.GprofRow[]
---@param symbols profkit.GprofSymbol[]
---@param by_index table<string, profkit.GprofSymbol>
local function join_flat(rows, symbols, by_index)
  local function figures(row)
    return ("%s %s "):format(row.self, row.calls) .. row.name
  end
  local candidates = {}
  for i = #symbols, 1, -1 do
    local symbol = symbols[i]
    for _, key in ipairs { symbol.name, symbol.entry and figures(symbol.entry) } do
      candidates[key] = candidates[key] or {}
      table.insert(candidates[key], symbol)
    end
  end
  local function take(key)
    local symbol
    repeat
      symbol = table.remove(candidates[key] or {})
    until not (symbol and symbol.flat)
    return symbol
  end
  local unmatched = {}
  for _, row in ipairs(rows) do
    local symbol = by_index[row.index] or take(figures(row))
    if symbol and not symbol.flat then
      symbol.flat = row
    else
      table.insert(unmatched, row)
    end
  end
  for _, row in ipairs(unmatched) do
    local symbol = take(row.name)
    if symbol then
      symbol.flat = row
    else
      table.insert(symbols, { name = row.name, flat = row })
    end
  end
end

---The index gives the file of each static function: `[4] spin (walk.c)`.
---@param lines string[]
---@param by_index table<string, profkit.GprofSymbol>
local function add_files(lines, by_index)
  for _, line in ipairs(lines) do
    for index, at in line:gmatch "[[(](%d+)[])] ()" do
      local symbol = by_index[index]
      if symbol and symbol.file == nil then
        local after = at + #symbol.name
        local is_same = line:sub(at, after - 1) == symbol.name
        symbol.file = is_same and line:match("^ %((%d*[^()%d][^()]*)%)", after) or false
      end
    end
  end
end

---`--inline-file-names` writes `name (file:line)`, and `--line` writes `name (file:line @ address)`.
---@param builder profkit.Builder
---@param symbol profkit.GprofSymbol
local function identify(builder, symbol)
  local name, place = symbol.name:match "^(.*) %(([^()]*)%)$"
  local file, line, rest = (place or ""):match "^(.+):(%d%d?%d?%d?%d?%d?%d?%d?%d?)(.*)"
  local fn = { name = symbol.name, file = symbol.file or nil }
  if rest == "" then
    fn = { name = name, file = file, line = tonumber(line) }
  elseif rest and rest:find "^ @ %x+$" then
    fn, symbol.line = { name = name, file = file }, tonumber(line) --[[@as integer]]
  end
  symbol.handle = builder:fn(fn)
end

---@param builder profkit.Builder
---@param symbol profkit.GprofSymbol
---@param is_unique boolean no other symbol is the same function
local function add_cost(builder, symbol, is_unique)
  local entry, row = symbol.entry, symbol.entry or symbol.flat
  if not row then
    return
  end
  local self = (symbol.flat or row).self --[[@as number]]
  local detail = { line = symbol.line }
  detail.calls = row.calls and row.calls + (row.recursive_calls or 0)
  -- Self plus children is too little for a member of a cycle, and too much for merged namesakes.
  if entry and is_unique and not entry.cycle and not symbol.line then
    detail.total, detail.estimated = self + entry.children, true
    detail.primitive_calls = entry.calls
  end
  builder:cost(symbol.handle, self, detail)
end

---@param builder profkit.Builder
---@param listing profkit.GprofListing
---@param by_index table<string, profkit.GprofSymbol>
local function add_calls(builder, listing, by_index)
  local added = {}
  for _, arc in ipairs(listing.arcs) do
    local key, row = arc.caller.index .. " " .. arc.callee.index, arc.row
    local caller, callee = by_index[arc.caller.index], by_index[arc.callee.index]
    if not added[key] then -- each call is listed under its caller and under its callee
      -- With `--line`, gprof carries only the time of a function's first line to its callers.
      local total = row.self and not callee.line and row.self + row.children or nil
      added[key] = true
      local detail = { calls = row.calls, total = total, estimated = total ~= nil }
      builder:call(caller.handle, callee.handle, detail)
    end
  end
end

---@param input profkit.Input
---@return profkit.Profile?, string?
return function(input)
  local builder <close> = input:builder { metrics = {} }
  local listing = read_listing(input, builder)
  local is_time = (listing.dimension or "seconds") == "seconds"
  builder:metric {
    name = is_time and "time" or listing.dimension --[[@as string]],
    unit = is_time and "s" or "count",
    kind = "sampled",
    period = listing.period,
  }
  builder:take_shape(listing.entries[1] and "graph" or "flat")
  local symbols, by_index = graph_symbols(listing)
  join_flat(listing.flat, symbols, by_index)
  add_files(listing.index, by_index)
  local uses = {}
  for _, symbol in ipairs(symbols) do
    identify(builder, symbol)
    uses[symbol.handle] = (uses[symbol.handle] or 0) + 1
  end
  for _, symbol in ipairs(symbols) do
    add_cost(builder, symbol, uses[symbol.handle] == 1)
  end
  add_calls(builder, listing, by_index)
  return builder:finish()
end
