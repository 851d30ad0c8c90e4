--- Gives a page a file when the command line names none, and opens a report that was written.

local console = require "profkit.cli.console"
local outputs = require "profkit.base.outputs"
local pk = require "profkit"
local user_modules = require "profkit.cli.user_modules"
local util = require "profkit.base.util"

local destination = { options = { open = { about = "opens the output in its usual program" } } }

local EXTENSIONS = { html = ".html", flame = ".svg" }
local OPENERS = { "xdg-open", "open" }

local HEAD_SIZE, GENERATOR = 512, 'generator" content="profkit'

---A name for a page that replaces nothing but an earlier page of ours.
---@param stem string
---@param extension string
---@return string
local function free_name(stem, extension)
  local path, number = stem .. extension, 1
  while pk.system.inspect(path) do
    local file <close> = pk.system.inspect(path) == "file" and io.open(path, "rb") or nil
    if file and (file:read(HEAD_SIZE) or ""):find(GENERATOR, 1, true) then
      break
    end
    number = number + 1
    path = ("%s-%d%s"):format(stem, number, extension)
  end
  return path
end

---A page is of no use on a terminal, and only a file can be opened.
---@param report string|profkit.Report
---@param values table
---@param stem string? of a file that we name; by default the input's name
---@return string? path nothing, or "-", for standard output
local function choose_path(report, values, stem)
  local needs_file = values.open or (report == "html" and pk.system.terminal_width(io.stdout))
  if values.open and (values.output == "-" or not (values.output or EXTENSIONS[report])) then
    util.raise "--open needs a file: name one with -o"
  elseif values.output or not needs_file then
    return values.output
  end
  local input = values.files[1] or "-"
  local is_plain_file = input ~= "-" and pk.system.inspect(input) and not input:find "^/dev/"
  return free_name(stem or is_plain_file and input or "profile", EXTENSIONS[report])
end

---Announces a command's outputs, so that none overwrites an input.
---@param path string? nothing, or "-", for standard output
---@param report string|profkit.Report|nil
---@param values table
function destination.announce(path, report, values)
  if path and path ~= "-" then
    outputs.announce(path, type(report) == "string" and report or nil)
  else
    outputs.announce(io.stdout)
  end
  local options = (type(report) == "table" and report or pk.reports[report] or {}).options or {}
  for _, name in ipairs(util.sorted_keys(options)) do
    if type(options[name]) == "table" and options[name].writes and values[name] then
      outputs.announce(values[name])
    end
  end
  for _, script in ipairs(user_modules.scripts) do
    outputs.check(script)
  end
end

---Where a report goes.
---@param report string|profkit.Report
---@param values table
---@param stem string?
---@return string? path nothing, or "-", for standard output
function destination.choose(report, values, stem)
  local path = choose_path(report, values, stem)
  destination.announce(path, report, values)
  return path
end

---@param path string
local function open(path)
  -- An absolute path cannot be taken for an option or a URL.
  local _, _, real = pk.system.inspect(path)
  for _, opener in ipairs(OPENERS) do
    local opened, problem, missing = pk.system.run { opener, real or ("./" .. path) }
    if opened then
      return
    elseif not missing then
      return console.warn { ("cannot open %s: %s"):format(path, problem) }
    end
  end
  console.warn { ("cannot open %s: neither xdg-open nor open is on the PATH"):format(path) }
end

---Says where a report went if the user did not, and opens it if they asked.
---@param path string?
---@param values table
function destination.show(path, values)
  if path and not values.output then
    console.say("wrote " .. path)
  end
  if path and values.open then
    open(path)
  end
end

return destination
