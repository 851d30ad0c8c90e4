--- What `profkit agent` writes. Functions and nodes are numbered from 1, and defined before use.
---
---     profkit-agent 1
---     sampler timer 4000
---     function 1 "update" "game.lua" 12
---     node 1 0 1 14
---     sample 1 4012

local lpeg = require "lpeg"
local pk = require "profkit"

local VERSION = 1
local HEADER = "profkit%-agent (%d+)%s*"

local P, R, S, C, Cc = lpeg.P, lpeg.R, lpeg.S, lpeg.C, lpeg.Cc

local digit, space = R "09", S " \t" ^ 1
local number = space * (digit * digit ^ -14 / tonumber)
local byte = R "01" * digit * digit + "2" * R "04" * digit + "25" * R "05"
local escape = "\\"
  * C(byte)
  / function(code)
    return string.char(tonumber(code) --[[@as integer]])
  end
local quoted = space * '"' * lpeg.Cs((escape + (1 - S '"\\')) ^ 0) * '"'
local text = space * C((space ^ -1 * (1 - space)) ^ 1)

local record = (
  C "sample" * number * number
  + C "node" * number * number * number * number
  + C "function" * number * quoted * (quoted * number + space * "C" * Cc(nil, nil, "[C]")) ^ -1
  + C "sampler" * space * R "az" ^ 1 * number
  + C(P "runtime" + "caveat") * text
)
  * space ^ -1
  * -1

local MAX_LINE = (1 << 31) - 1

---@class profkit.AgentFile
---@field builder profkit.Builder
---@field functions integer[] the builder's handles
---@field nodes integer[] the same
---@field time number ns of CPU time so far

---For each kind of record, a function that takes its fields and gives what is wrong, if anything.
---@type table<string, fun(file: profkit.AgentFile, ...): string?>
local read = {}

function read.runtime() end

function read.caveat(file, caveat)
  file.builder:warn(caveat)
end

function read.sampler(file, interval)
  local period = interval > 0 and interval * 1000 or nil
  file.builder:metric { name = "cpu", unit = "ns", kind = "sampled", period = period }
  file.builder:metric { name = "samples", kind = "sampled", period = 1 }
end

read["function"] = function(file, id, name, path, line, module)
  if id ~= #file.functions + 1 then
    return ("expected function %d"):format(#file.functions + 1)
  elseif line and line > MAX_LINE then
    return "the line number is too large"
  end
  file.functions[id] = file.builder:fn {
    name = name,
    file = path,
    line = line ~= 0 and line or nil,
    module = module or path,
  }
end

function read.node(file, id, parent, fn, line)
  if id ~= #file.nodes + 1 then
    return ("expected node %d"):format(#file.nodes + 1)
  elseif parent >= id or not file.functions[fn] then
    return "this node's parent or function is not defined above"
  elseif line > MAX_LINE then
    return "the line number is too large"
  end
  local frame = file.builder:at(file.functions[fn], line ~= 0 and line or nil)
  file.nodes[id] = file.builder:node(file.nodes[parent], frame)
end

function read.sample(file, node, microseconds)
  if #file.builder.metrics == 0 then
    return "expected a sampler line before the samples"
  elseif node > #file.nodes then
    return ("node %d is not defined above"):format(node)
  elseif file.time + microseconds * 1e3 >= 2 ^ 62 then
    return "the samples add up to more time than can be counted"
  end
  local nanoseconds = microseconds * 1000
  local cost, detail = { nanoseconds, 1 }, { time = file.time, duration = nanoseconds }
  if node == 0 then
    file.builder:stack({}, cost, detail)
  else
    file.builder:charge(file.nodes[node], cost, detail)
  end
  file.time = file.time + nanoseconds
end

---@type profkit.Parser
local agent = { about = "LuaJIT and Lua 5.1 to 5.5, sampled by the file that profkit agent prints" }

function agent.detect(head)
  return pk.text.has_line(head, HEADER .. "\nruntime ")
end

function agent.parse(input)
  local builder <close> = input:builder { metrics = {}, shape = "stacks" }
  input:skip_text_above(builder, function(line)
    return line:find("^" .. HEADER .. "$")
  end)
  local version = (input:line() or ""):match("^" .. HEADER .. "$")
  if not version then
    input:fail "expected profkit-agent and a version"
  elseif tonumber(version) ~= VERSION then
    input:fail(
      ("this is version %s of the agent's format; it needs a newer profkit"):format(version)
    )
  end
  local file = { builder = builder, functions = {}, nodes = {}, time = 0 }
  local function read_record(line, kind, ...)
    if kind and not input:is_unterminated() then -- or its last number may have lost digits
      local problem = read[kind](file, ...)
      return problem and input:fail(problem)
    elseif line:find("^" .. HEADER .. "$") then
      input:fail "a second recording starts here; give each as a file of its own"
    elseif line:find "%S" then
      input:reject(line, "a function, a node or a sample", builder)
    end
  end
  for line in input:lines() do
    read_record(line, record:match(line))
  end
  if file.time == 0 then
    builder:warn "there are no samples: the program used too little CPU time after agent.start"
  end
  return builder:finish()
end

return agent
