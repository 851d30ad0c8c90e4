--- Writes the callgrind format. What it has no words for goes in `desc:` lines and `#profkit`
--- comments, which other readers pass over: docs/formats.md lists them.

local events_of = require "profkit.reports.callgrind.events"
local pk = require "profkit"

---@class profkit.CallgrindWriter
---@field out profkit.Out
---@field events profkit.CallgrindEvent[]
---@field ids table<string, table> by kind: the id of each name or function, and the count in [0]
---@field is_flat boolean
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

---@param cost number
---@return integer
local function whole(cost)
  return math.type(cost) == "integer" and cost
    or math.tointeger(math.floor(cost + 0.5))
    or math.maxinteger --[[@as integer]]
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

---@param figures table a node or an arc
---@return string costs
---@return boolean estimated
function Writer:totals(figures)
  local costs, estimated = {}, false
  for i, event in ipairs(self.events) do
    local metric = figures.metrics[event.metric.name]
    costs[i] = math.max(whole((metric.total or 0) * event.factor), 0)
    estimated = estimated or metric.estimated or not metric.total
  end
  return table.concat(costs, " "), estimated
end

---The rows of self cost of each function, by file.
---@param profile profkit.Profile
---@param nodes table[]
---@return table<profkit.Function, { files: string[], rows: table<string, string[]> }>
---@return integer[] totals
function Writer:self_costs(profile, nodes)
  local blocks, totals, costs = {}, {}, {}
  for i = 1, #self.events do
    totals[i] = 0
  end
  for _, node in ipairs(nodes) do
    blocks[node.fn] = { files = {}, rows = {} }
  end
  for sample in profile:samples { costs = true, reuse = true } do
    local block, last = blocks[sample.fn], 1
    for i, event in ipairs(self.events) do
      local cost = sample.costs[event.index]
      costs[i] = event.round and event.round(sample.fn, cost) or cost
      totals[i] = totals[i] + costs[i]
      last = costs[i] ~= 0 and i or last
    end
    local file = sample.file or sample.fn.file or ""
    if not block.rows[file] then
      block.rows[file], block.files[#block.files + 1] = {}, file
    end
    table.insert(
      block.rows[file],
      (sample.line or 0) .. " " .. table.concat(costs, " ", 1, last) .. "\n"
    )
  end
  return blocks, totals
end

---@param profile profkit.Profile
---@param arcs table[]
---@param totals integer[]
function Writer:header(profile, arcs, totals)
  local out, names, counted, estimated = self.out, {}, #arcs == 0, profile.estimated
  for _, arc in ipairs(arcs) do
    counted, estimated = counted or arc.calls ~= nil, estimated or select(2, self:totals(arc))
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
---@param arc table
function Writer:call(arc)
  local out, caller, callee = self.out, arc.caller, arc.callee
  local costs, estimated = self:totals(arc)
  local counted = arc.calls and arc.calls > 0
  local marks = (counted and "counted" or "uncounted")
    .. (estimated and " estimated" or " measured")
  out:write(marks ~= self.marks and "#profkit calls " .. marks .. "\n" or "")
  self.marks = marks
  out:write(
    callee.module ~= caller.module and "cob=" .. self:refer("objects", callee.module) .. "\n" or ""
  )
  out:write(callee.file ~= caller.file and "cfi=" .. self:refer("files", callee.file) .. "\n" or "")
  local reference, comment = self:refer("functions", callee.fn)
  out:write(comment, "cfn=", reference, "\n")
  out:write("calls=", counted and arc.calls or 1, " ", callee.line or 0, "\n")
  out:write(caller.line or 0, " ", costs, "\n")
end

---Whether a reader would get a function's figures from its calls.
---@param node table with `arcs` out of it, and the `calls_in` to it
---@return boolean
function Writer:follows_from_calls(node)
  if node.irregular or node.calls ~= node.calls_in or node.calls ~= node.primitive_calls then
    return false
  end
  for _, event in ipairs(self.events) do
    local own = node.metrics[event.metric.name]
    local total, estimated = own.self, false
    for _, arc in ipairs(node.arcs) do
      total = total + (arc.metrics[event.metric.name].total or 0)
      estimated = estimated or select(2, self:totals(arc))
    end
    if own.total and (own.total ~= total or own.estimated ~= estimated or self.is_flat) then
      return false
    end
  end
  return true
end

---@param node table
---@param block { files: string[], rows: table<string, string[]> }
function Writer:block(node, block)
  local out, own_file = self.out, node.file or ""
  out:write("\nob=", self:refer("objects", node.module), "\n")
  out:write("fl=", self:refer("files", node.file), "\n")
  local reference, comment = self:refer("functions", node.fn)
  out:write(comment, "fn=", reference, "\n", table.concat(block.rows[own_file] or { "0 0\n" }))
  for _, file in ipairs(block.files) do
    if file ~= own_file then
      out:write("fi=", self:refer("files", file), "\n", table.concat(block.rows[file]))
    end
  end
  if #block.files > (block.rows[own_file] and 1 or 0) then
    out:write("fe=", self:refer("files", node.file), "\n")
  end
  for _, arc in ipairs(node.arcs) do
    self:call(arc)
  end
  if not self:follows_from_calls(node) then
    local costs, estimated = self:totals(node)
    out:write("#profkit figures ", node.calls or "-", " ", node.primitive_calls or "-")
    out:write(node.total and (estimated and " estimated " or " measured ") .. costs or "", "\n")
  end
end

---Gives each node its arcs, the calls that it gets, and whether it is `irregular`: recursive, or
---called 0 times by someone, which is written as 1.
---@param profile profkit.Profile
---@param nodes table[]
---@param arcs table[]
local function link(profile, nodes, arcs)
  local in_cycle = {}
  local function key(fn)
    return ("%q%q%q%q%q"):format(fn.name, fn.file, fn.module, fn.line, fn.column)
  end
  for _, cycle in ipairs(#arcs > 0 and profile:cycles() or {}) do
    for _, fn in ipairs(cycle.functions) do
      in_cycle[key(fn)] = true
    end
  end
  for _, node in ipairs(nodes) do
    node.arcs, node.irregular = {}, next(in_cycle) and in_cycle[key(node)]
  end
  for _, arc in ipairs(arcs) do
    local callee = arc.callee
    table.insert(arc.caller.arcs, arc)
    callee.irregular = callee.irregular or arc.caller == callee or arc.calls == 0
    callee.calls_in = arc.calls and (callee.calls_in or 0) + arc.calls
  end
end

---@param profile profkit.Profile
---@param out profkit.Out
return function(profile, out)
  local ids = { objects = { [0] = 0 }, files = { [0] = 0 }, functions = { [0] = 0 } }
  local writer = setmetatable(
    { out = out, events = events_of(profile, out), ids = ids, is_flat = profile.shape == "flat" },
    Writer
  )
  local metrics = {}
  for i, event in ipairs(writer.events) do
    metrics[i] = event.metric.name
  end
  local nodes, arcs = profile:graph { metrics = metrics }
  local blocks, totals = writer:self_costs(profile, nodes)
  link(profile, nodes, arcs)
  writer:header(profile, arcs, totals)
  for _, node in ipairs(nodes) do
    writer:block(node, blocks[node.fn])
  end
  out:write("\ntotals: ", table.concat(totals, " "), "\n")
end
