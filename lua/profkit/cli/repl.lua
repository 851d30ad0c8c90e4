--- profkit repl FILE...: a Lua prompt with the profile in `p`.

local arguments = require "profkit.cli.arguments"
local console = require "profkit.cli.console"
local core = require "profkit.core"
local files = require "profkit.cli.files"
local methods = require("profkit.model.profile").methods
local pk = require "profkit"
local prompter = require "profkit.cli.prompter"
local user_modules = require "profkit.cli.user_modules"
local util = require "profkit.base.util"

---@param problem string? from `load`
---@return boolean
local function is_partial(problem)
  return problem ~= nil and problem:find "<eof>$" ~= nil
end

---What to type to get the method, filter or report of this name, if there is one.
---@param name string?
---@return string?
local function usage_of(name)
  local filter, report, example = pk.filters[name], pk.reports[name], nil
  if filter then
    example = ("p:%s(%s)"):format(name, filter.argument and '"' .. filter.argument .. '"' or "")
  elseif report and report.outputs and not report.rows then
    example = ('p:write "%s"'):format((report.outputs[1]:gsub("%*", "profile")))
  elseif report or methods[name] then
    local of = report and report.options and report.options.of
    example = ("p:%s(%s)"):format(name, type(of) == "table" and of.required and '"SELECTOR"' or "")
  end
  return example and ('this is Lua: type %s, or help "%s"'):format(example, name)
end

---Advice for a line that is a command of another profiler, like `top 10`, or lacks its call.
---@param code string
---@param environment table
---@return string?
local function advice_for(code, environment)
  local word, rest = code:match "^%s*([%a_][%w_]*)%s*(.*)"
  if word and environment[word] == nil and not rest:find "^[=,]" then
    return usage_of(word)
  end
  return usage_of(code:match "^%s*p[.:]([%w_]+)%s*$")
end

---Reads lines until they make an expression or a statement.
---@param read_line fun(prompt: string): string?
---@param environment table
---@return function? chunk
---@return string? problem
local function read_chunk(read_line, environment)
  local code = read_line "profkit> "
  local advice = code and advice_for(code, environment)
  if advice then
    return nil, advice
  end
  while code and code ~= "exit" and code ~= "quit" do
    local expression, first_problem = load("return " .. code, "=input", "t", environment)
    if expression then
      return expression
    end
    local chunk, problem = load(code, "=input", "t", environment)
    local more = not chunk
      and (is_partial(first_problem) or is_partial(problem))
      and read_line "     ... "
    if not more then
      return chunk, problem
    end
    code = code .. "\n" .. more
  end
end

---Strings may be names from a profile, so controls other than newlines and tabs are escaped.
---@param value any
---@return string
local function shown(value)
  value = value == pk.help and pk.help() or value
  if type(value) == "string" then
    return (value:gsub("[^\n\t]+", pk.text.printable))
  elseif type(value) ~= "table" or getmetatable(value) then
    return tostring(value)
  elseif type(value[1]) == "table" then
    return tostring(pk.rows(value))
  end
  local encoded, json = pcall(pk.json.encode, value)
  return encoded and json or tostring(value)
end

---@param chunk function
local function evaluate(chunk)
  core.on_interrupt "raise"
  local results = table.pack(chunk())
  for i = 1, results.n do
    io.write(shown(results[i]), i < results.n and "\t" or "\n")
  end
end

---@param problem any
---@return string
local function explained(problem)
  local message = util.is_interrupt(problem) and "interrupted" or tostring(problem)
  local method = message:match "call a nil value %(method '(.*)'%)$"
  if method then
    return ("%s; %s"):format(message, usage_of(method) or "help() lists the methods")
  elseif message:find "nil value %(global 'p'%)$" then
    return message .. '; p = pk.load "FILE" reads a profile'
  end
  return message
end

---@param words string[]
return function(words)
  arguments.load_plugins(words)
  local line = arguments.new(
    "profkit repl",
    "profkit repl [FILE...] [options]",
    "A Lua prompt with the profile in `p`. help() says more."
  )
  line:add_input_options(files.options)
  line:add_filters()
  local values = line:parse(words)
  if not values then
    return
  end
  local environment = setmetatable({ pk = pk, profkit = pk, help = pk.help }, { __index = _G })
  if #values.files > 0 or values.files_from then
    environment.p = line:filtered(files.merged(values), values)
    print(environment.p)
  end
  print((environment.p and "\nThis is p. " or "") .. "help() says what to ask; Ctrl-D leaves.")
  local reader <close> = prompter(environment)
  user_modules.allow()
  repeat
    core.on_interrupt "ignore"
    local chunk, problem = read_chunk(reader.read_line, environment)
    if chunk then
      problem = select(2, xpcall(evaluate, util.locate, chunk))
    end
    if problem ~= nil then
      console.say(explained(problem))
    end
    io.flush()
  until not chunk and not problem or core.has_failed(io.stdout)
end
