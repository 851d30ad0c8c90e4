--- profkit record --lua INTERPRETER: runs a script in another Lua, with the agent started first.

local load = require "profkit.read.load"
local settings = require "profkit.record.settings"
local util = require "profkit.base.util"

local NOT_WRITTEN, KILLED_BY_SIGNAL = 2, 128
local MAX_RATE = 1000
local SUPPORTED = util.set { "rate", "metric", "output", "report" }
local IMPLIED = { mode = "sample", clock = "cpu" }

---@param word string
---@return string
local function shell_quote(word)
  return "'" .. word:gsub("'", "'\\''") .. "'"
end

---@param given profkit.RecordOptions
---@return profkit.RecordOptions
local function resolve(given)
  for _, name in ipairs(util.sorted_keys(given)) do
    if not SUPPORTED[name] and given[name] ~= IMPLIED[name] then
      util.raise(
        "--lua only samples CPU time, so does not go with this --%s",
        (name:gsub("_", "-"))
      )
    end
  end
  local options = util.merged(given, IMPLIED)
  options.output = given.output ~= "-" and given.output or nil
  options = settings.resolve(options)
  if options.rate > MAX_RATE then
    util.raise("with --lua, --rate is at most %d", MAX_RATE)
  end
  return options
end

---@param interpreter string
---@param given profkit.RecordOptions
---@param words string[] the script and its arguments
---@param printer profkit.Printer
---@param code string? the script itself, which `words[1]` then only names
---@return integer status the script's
return function(interpreter, given, words, printer, code)
  local options = resolve(given)
  if code and words[2] then
    util.raise "with --lua, -e takes no arguments; put the code in a script"
  end
  local samples = os.tmpname()
  local _ <close> = setmetatable({}, {
    __close = function()
      os.remove(samples)
    end,
  })
  local agent = assert(package.searchpath("profkit.record.agent", package.path))
  local start = ("dofile(%q).start { output = %q, rate = %d }"):format(
    agent,
    samples,
    math.ceil(options.rate)
  )
  local script = code and { "-e", code } or util.joined(words[1] == "-" and {} or { "--" }, words)
  local command = util.map(util.joined({ interpreter, "-e", start }, script), shell_quote)
  -- os.execute leaves Ctrl-C to the script, so the samples so far are still reported.
  local _, how, status = os.execute("exec " .. table.concat(command, " "))
  status = how == "signal" and KILLED_BY_SIGNAL + status or status --[[@as integer]]

  local profile = load.file(samples, { parser = "agent" })
  if not profile then
    util.raise(
      "%s did not start the agent; --lua takes an interpreter, such as luajit",
      interpreter
    )
  end
  ---@cast profile profkit.Profile
  profile = profile:_with { source = words[1], sources = { words[1] } }:use(options.metric or "cpu")
  local target = given.output == "-" and io.stdout or io.stderr
  target = options.output and settings.output_path(options.output) or target
  local written, problem =
    pcall(printer.report, profile, target, { report = options.report or "summary" })
  if not written then
    printer.say(tostring(problem))
  end
  return (written or status ~= 0) and status or NOT_WRITTEN
end
