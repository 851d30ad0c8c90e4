--- Reads and checks the records of an agent's file, into lists.

local lpeg = require "lpeg"

local MAX_LINE = (1 << 31) - 1
local MAX_MICROSECONDS = (1 << 62) // 1000

local P, R, S, C, Cc, Ct = lpeg.P, lpeg.R, lpeg.S, lpeg.C, lpeg.Cc, lpeg.Ct

local digit, space = R "09", S " \t" ^ 1
local number = space * (digit * digit ^ -14 / tonumber)
local word = space * C(R "az" ^ 1)
local byte = R "01" * digit * digit + "2" * R "04" * digit + "25" * R "05"
local escape = "\\"
  * C(byte)
  / function(code)
    return string.char(tonumber(code) --[[@as integer]])
  end
local quoted = space * '"' * lpeg.Cs((escape + (1 - S '"\\')) ^ 0) * '"'
local text = space * C((space ^ -1 * (1 - space)) ^ 1)
local obstacle = number * number * number * number * number * quoted

local grammar = (
  C "sample" * number * number * (word * number * number) ^ -1
  + C "span" * number * number * number * number
  + C "node" * number * number * number * number
  + C "function" * number * quoted * (quoted * number + space * "C" * Cc(nil, nil, "[C]")) ^ -1
  + C "labels" * number * Ct((quoted * quoted) ^ 1)
  + Cc "obstacle" * C(P "abort" + "stitch" + "untried") * obstacle
  + C "trace" * number * number
  + C "load" * number * number * quoted * quoted
  + C "directory" * quoted * quoted
  + C "sampler" * word * number
  + C(P "clock" + "host") * word
  + C(P "runtime" + "caveat") * text
)
  * space ^ -1
  * -1

---Something that kept LuaJIT from compiling the lines `first` to `last` of a function.
---@class profkit.AgentObstacle
---@field kind "abort"|"stitch"|"untried"
---@field fn integer
---@field line integer where the trace began
---@field first integer
---@field last integer
---@field ending integer the function in which it ended
---@field reason string
---@field count integer
---@field is_overcome? boolean a later trace from there was compiled

---Times are in microseconds.
---@class profkit.AgentFile
---@field sampler? string
---@field interval? integer
---@field clock? string
---@field host? string
---@field caveats string[]
---@field functions table[] as for builder:fn
---@field nodes table<"parent"|"fn"|"line", integer[]>
---@field labels table<string, string>[]
---@field samples table<"node"|"cost"|"kind"|"labels"|"time", any[]>
---@field spans table<"node"|"duration"|"labels"|"time", integer[]>
---@field loads { time: integer, duration: integer, name: string, file: string }[]
---@field directories table<string, string> modules, by path
---@field obstacles profkit.AgentObstacle[]
---@field by_start table<string, table<string, profkit.AgentObstacle>> by function and line, then reason
---@field total integer of the samples

---For each kind of record, a function that takes its fields and gives what is wrong, if anything.
---@type table<string, fun(file: profkit.AgentFile, ...): string?>
local read = {}

function read.runtime() end

function read.caveat(file, caveat)
  table.insert(file.caveats, caveat)
end

function read.sampler(file, sampler, interval)
  file.sampler, file.interval = sampler, interval
end

function read.clock(file, clock)
  file.clock = clock
end

function read.host(file, host)
  file.host = host
end

function read.directory(file, path, module)
  file.directories[path] = module
end

read["function"] = function(file, id, name, path, line, module)
  if id ~= #file.functions + 1 then
    return ("expected function %d"):format(#file.functions + 1)
  elseif line and line > MAX_LINE then
    return "the line number is too large"
  end
  file.functions[id] =
    { name = name, file = path, line = line ~= 0 and line or nil, module = module }
end

function read.node(file, id, parent, fn, line)
  local nodes = file.nodes
  if id ~= #nodes.fn + 1 then
    return ("expected node %d"):format(#nodes.fn + 1)
  elseif parent >= id or not file.functions[fn] then
    return "this node's parent or function is not defined above"
  elseif line > MAX_LINE then
    return "the line number is too large"
  end
  nodes.parent[id], nodes.fn[id], nodes.line[id] = parent, fn, line
end

function read.labels(file, id, fields)
  if id ~= #file.labels + 1 then
    return ("expected labels %d"):format(#file.labels + 1)
  end
  file.labels[id] = {}
  for i = 1, #fields, 2 do
    file.labels[id][fields[i]] = fields[i + 1]
  end
end

---@param file profkit.AgentFile
---@param node integer
---@param labels integer
---@return string?
local function check_ids(file, node, labels)
  if node > #file.nodes.fn then
    return ("node %d is not defined above"):format(node)
  elseif labels > #file.labels then
    return ("labels %d are not defined above"):format(labels)
  end
end

---Version 1 has only the node and the cost, and its samples lie end to end.
function read.sample(file, node, cost, kind, labels, ending)
  if not file.sampler then
    return "expected a sampler line before the samples"
  elseif file.total + cost > MAX_MICROSECONDS then
    return "the samples add up to more time than can be counted"
  end
  local samples, i = file.samples, #file.samples.node + 1
  samples.node[i], samples.cost[i], samples.kind[i] = node, cost, kind or "lua"
  samples.labels[i], samples.time[i] =
    labels or 0, ending and math.max(ending - cost, 0) or file.total
  file.total = file.total + cost
  return check_ids(file, node, labels or 0)
end

function read.span(file, node, duration, labels, time)
  local spans, i = file.spans, #file.spans.node + 1
  spans.node[i], spans.duration[i], spans.labels[i], spans.time[i] = node, duration, labels, time
  return check_ids(file, node, labels)
end

function read.load(file, duration, time, name, path)
  table.insert(file.loads, { duration = duration, time = time, name = name, file = path })
end

function read.obstacle(file, kind, fn, line, first, last, ending, reason)
  if not (file.functions[fn] and file.functions[ending]) then
    return "this trace's function is not defined above"
  elseif line > MAX_LINE then
    return "the line number is too large"
  end
  local here = file.by_start[fn .. ":" .. line] or {}
  file.by_start[fn .. ":" .. line] = here
  if not here[reason] then
    here[reason] = {
      kind = kind,
      fn = fn,
      line = line,
      first = first,
      last = last,
      ending = ending,
      reason = reason,
      count = 0,
    }
    table.insert(file.obstacles, here[reason])
  end
  here[reason].count, here[reason].is_overcome = here[reason].count + 1, nil
end

function read.trace(file, fn, line)
  for _, earlier in pairs(file.by_start[fn .. ":" .. line] or {}) do
    earlier.is_overcome = earlier.kind == "abort"
  end
end

---@param input profkit.Input just after its first line
---@param builder profkit.Builder for warnings
---@param header string the pattern of that line
---@return profkit.AgentFile
return function(input, builder, header)
  local file = {
    caveats = {},
    functions = {},
    nodes = { parent = {}, fn = {}, line = {} },
    labels = {},
    samples = { node = {}, cost = {}, kind = {}, labels = {}, time = {} },
    spans = { node = {}, duration = {}, labels = {}, time = {} },
    loads = {},
    directories = {},
    obstacles = {},
    by_start = {},
    total = 0,
  }
  local function read_record(line, kind, ...)
    if kind and not input:is_unterminated() then -- or its last number may have lost digits
      local problem = read[kind](file, ...)
      return problem and input:fail(problem)
    elseif line:find(header) then
      input:fail "a second recording starts here; give each as a file of its own"
    elseif line:find "%S" then
      input:reject(line, "a function, a node or a sample", builder)
    end
  end
  for line in input:lines() do
    read_record(line, grammar:match(line))
  end
  return file
end
