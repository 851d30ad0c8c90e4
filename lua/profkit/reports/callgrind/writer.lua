--- Writes the callgrind format. What it has no words for goes in `desc:` lines and `#profkit`
--- comments, which other readers pass over: docs/formats.md lists them.

local module = (...):match "^(.*)%."

local Graph = require(module .. ".graph")
local events_of = require(module .. ".events")
local pk = require "profkit"

---@class profkit.CallgrindWriter
---@field out profkit.Out
---@field events profkit.CallgrindEvent[]
---@field ids table<string, table> by kind: the id of each name or function, and the count in [0]
---@field graph profkit.CallgrindGraph
---@field formats string[] for a line number and so many costs
---@field costs integer[] those of the row being written
---@field source? string the file of the rows that follow
---@field marks string what the calls that follow are said to be
local Writer = {}
Writer.__index = Writer

---Readers end a name at a line break, and trim it.
---@param name string?
---@return string
local function on_one_line(name)
  local function hex(byte)
    return ("\\x%02x"):format(byte:byte())
  end
  return name and name ~= "" and name:gsub("[\0\r\n]", hex):gsub("^%s", hex):gsub("%s$", hex)
    or "???"
end

---`(7) name` the first time, then `(7)`. Functions are told apart by record, not by name.
---@param kind "objects"|"files"|"functions"
---@param subject string|profkit.Function|nil
---@return string reference
---@return string comment for a function's first mention, where it is defined
function Writer:refer(kind, subject)
  local ids, key = self.ids[kind], subject or ""
  if ids[key] then
    return ids[key], ""
  end
  ids[0] = ids[0] + 1
  ids[key] = ("(%d)"):format(ids[0])
  local fn = type(subject) == "table" and subject or { name = subject }
  local place = (fn.line or fn.column)
    and ("#profkit defined %d %d %d\n"):format(ids[0], fn.line or 0, fn.column or 0)
  return ids[key] .. " " .. on_one_line(fn.name), place or ""
end

---A function's rows of self cost, as one text for each file.
---@class profkit.CallgrindRows
---@field own? string in the function's own file
---@field [integer] { file: string, text: string } in the others

---@param fn profkit.Function
---@param files string[]
---@param rows table<string, string[]> by file
---@return profkit.CallgrindRows
local function joined(fn, files, rows)
  local block = {}
  for _, file in ipairs(files) do
    if file == (fn.file or "") then
      block.own = table.concat(rows[file])
    else
      block[#block + 1] = { file = file, text = table.concat(rows[file]) }
    end
  end
  return block
end

---@param profile profkit.Profile
---@return table<profkit.Function, profkit.CallgrindRows>
---@return integer[] totals
function Writer:self_costs(profile)
  local events, costs, blocks, totals = self.events, self.costs, {}, pk.list(#self.events, 0)
  local next_sample = profile:samples { order = "function", costs = true, reuse = true }
  local sample = next_sample()
  while sample do
    local fn, files, rows = sample.fn, {}, {}
    while sample and sample.fn == fn do
      local file, last = sample.file or fn.file or "", 1
      for i = 1, #events do
        local cost, round = sample.costs[events[i].index], events[i].round
        costs[i] = round and round(fn, cost) or cost
        totals[i] = totals[i] + costs[i]
        last = costs[i] ~= 0 and i or last
      end
      if not rows[file] then
        rows[file], files[#files + 1] = {}, file
      end
      table.insert(
        rows[file],
        self.formats[last]:format(sample.line or 0, table.unpack(costs, 1, last))
      )
      sample = next_sample()
    end
    blocks[fn] = joined(fn, files, rows)
  end
  return blocks, totals
end

---@param profile profkit.Profile
---@param totals integer[]
function Writer:header(profile, totals)
  local out, names, arcs, estimated = self.out, {}, self.graph.arcs, profile.estimated
  local counted = arcs.count == 0 or next(arcs.calls) ~= nil
  for arc = 1, arcs.count do
    estimated = estimated or self.graph:is_estimated("arcs", arc)
  end
  out:write("# callgrind format\nversion: 1\ncreator: profkit ", pk.version, "\n")
  out:write("cmd: ", on_one_line(profile.source or "profile"), "\n")
  for i, event in ipairs(self.events) do
    local metric = event.metric
    local period = metric.period and pk.units.exact(metric.period * event.factor) or "unknown"
    out:write(
      ("desc: Metric %s: unit=%s kind=%s period=%s waits=%s name="):format(
        event.name,
        event.unit,
        metric.kind,
        period,
        metric.waits and "yes" or "no"
      )
    )
    out:write(on_one_line(metric.name), "\n")
    names[i] = event.name
  end
  out:write(profile.shape == "flat" and "desc: Shape: flat\n" or "")
  out:write(counted and "" or "desc: Call counts: unknown, and written as 1\n")
  out:write(estimated and "desc: Inclusive costs: estimated, in whole or in part\n" or "")
  out:write(profile.self_estimated and "desc: Self costs: estimated\n" or "")
  out:write(
    "positions: line\nevents: ",
    table.concat(names, " "),
    "\nsummary: ",
    table.concat(totals, " "),
    "\n"
  )
  self.marks = (counted and "counted" or "uncounted") .. (estimated and " estimated" or " measured")
end

---A count is never 0, or callgrind_annotate would take the cost for the caller's own.
---@param arc integer
---@param part { line?: integer, file?: string, calls?: integer, costs: integer[] }
function Writer:call(arc, part)
  local out, graph = self.out, self.graph
  local caller, callee, calls = graph.arcs.caller[arc], graph.arcs.callee[arc], part.calls
  local counted = calls and calls > 0
  local marks = (counted and "counted" or "uncounted")
    .. (graph:is_estimated("arcs", arc) and " estimated" or " measured")
  if marks ~= self.marks then
    out:write("#profkit calls ", marks, "\n")
    self.marks = marks
  end
  local source = part.file or caller.file
  if source ~= self.source then
    out:write(source == caller.file and "fe=" or "fi=", (self:refer("files", source)), "\n")
    self.source = source
  end
  local object = callee.module ~= caller.module
    and "cob=" .. self:refer("objects", callee.module) .. "\n"
  local file = callee.file ~= source and "cfi=" .. self:refer("files", callee.file) .. "\n"
  local reference, comment = self:refer("functions", callee)
  local costs = part.costs
  out:write(
    ("%s%s%scfn=%s\ncalls=%d %d\n%s"):format(
      object or "",
      file or "",
      comment,
      reference,
      counted and calls or 1,
      callee.line or 0,
      self.formats[#costs]:format(part.line or 0, table.unpack(costs))
    )
  )
end

---What a reader could not work out from a function's calls.
---@param index integer
function Writer:figures(index)
  local out, graph, functions = self.out, self.graph, self.graph.functions
  out:write(
    "#profkit figures ",
    functions.calls[index] or "-",
    " ",
    functions.primitive_calls[index] or "-"
  )
  if functions.total[index] then
    out:write(graph:is_estimated("functions", index) and " estimated " or " measured ")
    out:write(table.concat(graph:totals("functions", index, self.costs), " "))
  end
  out:write "\n"
end

---@param index integer a function's
---@param rows profkit.CallgrindRows
function Writer:block(index, rows)
  local out, fn = self.out, self.graph.functions.fn[index]
  out:write(
    "\nob=" .. self:refer("objects", fn.module) .. "\nfl=" .. self:refer("files", fn.file) .. "\n"
  )
  local reference, comment = self:refer("functions", fn)
  out:write(comment .. "fn=" .. reference .. "\n" .. (rows.own or "0 0\n"))
  for _, other in ipairs(rows) do
    out:write("fi=", self:refer("files", other.file), "\n", other.text)
  end
  if rows[1] then
    out:write("fe=", self:refer("files", fn.file), "\n")
  end
  local first, last = self.graph:arcs_of(index)
  self.source = fn.file
  for arc = first, last do
    for _, part in ipairs(self.graph:parts_of(arc)) do
      self:call(arc, part)
    end
  end
  if self.source ~= fn.file then
    out:write("fe=", self:refer("files", fn.file), "\n")
  end
  if not self.graph:follows_from_calls(index) then
    self:figures(index)
  end
end

---@param profile profkit.Profile
---@param out profkit.Out
return function(profile, out)
  local events = events_of(profile, out)
  local writer = setmetatable({
    out = out,
    events = events,
    graph = Graph.new(profile, events),
    ids = { objects = { [0] = 0 }, files = { [0] = 0 }, functions = { [0] = 0 } },
    formats = {},
    costs = {},
  }, Writer)
  for count = 1, #events do
    writer.formats[count] = "%d" .. (" %d"):rep(count) .. "\n"
  end
  local blocks, totals = writer:self_costs(profile)
  writer:header(profile, totals)
  for index, fn in ipairs(writer.graph.functions.fn) do
    writer:block(index, blocks[fn] or {})
  end
  out:write("\ntotals: ", table.concat(totals, " "), "\n")
end
