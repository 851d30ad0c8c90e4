--- profkit repl FILE...: a Lua prompt with the profile in `p`.

local advice = require "profkit.cli.repl.advice"
local arguments = require "profkit.cli.arguments"
local console = require "profkit.cli.console"
local core = require "profkit.core"
local files = require "profkit.cli.files"
local filter_steps = require "profkit.cli.filter_steps"
local keep_locals = require "profkit.cli.repl.locals"
local pk = require "profkit"
local prompter = require "profkit.cli.prompter"
local show = require "profkit.cli.repl.show"
local user_modules = require "profkit.cli.user_modules"
local util = require "profkit.base.util"

---@param problem string? from `load`
---@return boolean
local function is_partial(problem)
  return problem ~= nil and problem:find "<eof>$" ~= nil
end

---@param code string an expression or statements
---@param environment table
---@return function? chunk
---@return string? problem
---@return boolean? is_partial more lines may complete it
local function compile(code, environment)
  local expression, first_problem = load("return " .. code, "=input", "t", environment)
  if expression then
    return expression
  end
  local chunk, problem = load(code, "=input", "t", environment)
  if chunk then
    return load(keep_locals(code), "=input", "t", environment)
  end
  return nil, problem, is_partial(first_problem) or is_partial(problem)
end

---Reads lines until they make an expression or a statement, or cannot.
---@param reader profkit.Prompter
---@param environment table
---@return string? code nil when the user leaves
local function read_entry(reader, environment)
  local code = reader.read_line("profkit> ", "")
  if not code then
    return code == false and "" or nil
  end
  local word = code:match "^%s*(%a+)%s*$"
  local topic = code:match "^%s*help%s+([%w_.:]+)%s*$"
    or code:match "^%s*help%s*%(([%w_]+:[%w_]+)%)%s*$"
  if (word == "exit" or word == "quit") and environment[word] == nil then
    return nil
  elseif topic then -- as other prompts take it
    local is_variable = rawget(environment, topic) ~= nil
    return (is_variable and "help(%s)" or 'help "%s"'):format(topic)
  end
  while select(3, compile(code, environment)) and not advice.before(code, environment) do
    local more = reader.read_line("     ... ", code .. "\n")
    if not more then
      return more == false and "" or code
    end
    code = code .. "\n" .. more
  end
  return code
end

---@param code string
---@param environment table
local function evaluate(code, environment)
  local chunk, problem = compile(code, environment)
  problem = advice.before(code, environment) or problem
  if problem or not chunk then
    error(problem, 0)
  end
  core.on_interrupt "raise"
  local results = table.pack(chunk())
  if results[1] == pk.help then
    results[1] = pk.help()
  elseif results[1] ~= nil and not code:find "^%s*help%f[^%w_]" then
    environment._ = results[1]
  end
  for i = 1, results.n do
    io.stdout:write(show(results[i]), i < results.n and "\t" or "\n")
  end
  local hint = results.n == 1 and results[1] == nil and advice.on_nil(code, environment)
  if hint then
    io.stdout:flush()
    console.say(hint)
  end
end

---@param words string[]
return function(words)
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
    environment.p = filter_steps.filtered(files.merged(values), values)
    print(environment.p)
  end
  local reader = prompter(environment)
  local keys = reader.can_edit and "Tab completes, and Ctrl-D leaves." or "Ctrl-D leaves."
  print((environment.p and "\nThis is p. " or "") .. "help() says what to ask; " .. keys)
  user_modules.allow()
  core.on_interrupt "ignore"
  while not core.has_failed(io.stdout) do
    local code = read_entry(reader, environment)
    if not code then
      break
    end
    local is_done, problem = xpcall(evaluate, util.locate, code, environment)
    core.on_interrupt "ignore"
    io.stdout:flush()
    if not is_done then
      local message = util.is_interrupt(problem) and "interrupted"
        or type(problem) == "string" and problem
        or show(problem)
      console.say(advice.on_error(message, code, environment))
    end
  end
end
