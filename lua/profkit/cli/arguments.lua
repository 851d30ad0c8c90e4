--- The command line, generated from the registries, so that an extension gets flags as a built-in does.

local Out = require "profkit.output.out"
local declared = require "profkit.base.options"
local pk = require "profkit"
local registries = require "profkit.base.registry"
local user_modules = require "profkit.cli.user_modules"
local util = require "profkit.base.util"

---@class profkit.CommandLine
---@field parser any argparse's
---@field filters { name: string, argument?: string, side?: string }[] in the order given
---@field choices table<string, string[]> by flag, such as "--as"
---@field epilog? fun(): string
---@field short_help? fun(): string what --help prints in place of every flag
---@field flags table<string, boolean> the options that have a flag
local CommandLine = {}
CommandLine.__index = CommandLine

---@param name string
---@return string
local function flag_for(name)
  return "--" .. name:gsub("_", "-")
end

---The Lua files that have been run. They are noted so that no output is written over one of them.
local scripts = {}

---Runs a user's Lua file as a module, so that it can require its parts from the directory of its name.
---@param path string
---@return any result
---@return string name the file's, without its directory or `.lua`
local function run_script(path)
  local chunk, problem = loadfile(path, "t")
  if not chunk then
    error(problem, 0)
  end
  local directory, name = path:gsub("%.lua$", ""):match "^(.-)([^/]*)$"
  table.insert(scripts, path)
  user_modules.allow(directory == "" and "./" or directory)
  return chunk(name, path), name
end

---Runs a plugin. If it returns an entry that it has not registered, that gets the file's name.
---@param path string
local function load_plugin(path)
  local entry, name = run_script(path)
  local kind = registries.kind_of(entry)
  if not kind then
    return
  end
  name = name:gsub("%-", "_")
  for _, known in pairs(registries[kind]) do
    if known == entry then
      return
    end
  end
  registries[kind][name] = entry
end

---Plugins add flags, so they run before the command line is parsed.
---@param words string[]
local function load_plugins(words)
  for i, word in ipairs(words) do
    local path = word == "--plugin" and words[i + 1] or word:match "^%-%-plugin=(.*)"
    if word == "--" then
      break
    elseif path then
      load_plugin(path)
    end
  end
end

---@param name string such as "profkit diff"
---@param usage string
---@param description string
---@return profkit.CommandLine
local function new(name, usage, description)
  local parser = require "argparse"(name)
  parser:usage("Usage: " .. usage):description(description):add_help(false)
  parser:help_max_width(100):help_description_margin(28)
  return setmetatable({ parser = parser, filters = {}, flags = {}, choices = {} }, CommandLine)
end

---Parses words among which there is no flag. That needs no argparse, which is a tenth of a short run.
---@param words string[]
---@return profkit.CommandLine
---@return table values
local function without_flags(words)
  return setmetatable({ filters = {}, flags = {} }, CommandLine), { files = words, metric = {} }
end

---A flag for each option that has none yet. Values are checked by whoever declared them.
---@param options table<string, profkit.Option>?
---@param hidden boolean?
---@return table[] elements
function CommandLine:add_options(options, hidden)
  local elements = {}
  for _, name in ipairs(util.sorted_keys(options or {})) do
    local option = declared.expand(options and options[name])
    if not self.flags[name] and not option.hidden then
      local choices = option.choices and ": " .. table.concat(option.choices, ", ") or ""
      local default = option.argument
          and option.default ~= nil
          and (" (default: %s)"):format(option.default)
        or ""
      local flags = name == "output" and "-o" or (name == "help" and "-h " or "") .. flag_for(name)
      local element = option.argument and self.parser:option(flags):argname(option.argument)
        or self.parser:flag(flags)
      element
        :target(name)
        :description((option.about or "") .. choices .. default)
        :hidden(hidden or false)
      if name == "output" then -- argparse would list the two names on ragged lines
        element:hidden_name "--output"
      end
      elements[#elements + 1] = option.many and element:count "*" or element
      self.flags[name], self.choices[flag_for(name)] = true, option.choices
    end
  end
  return elements
end

---@param title string
---@param options table<string, profkit.Option>?
function CommandLine:add_group(title, options)
  local elements = self:add_options(options)
  if #elements > 0 then
    self.parser:group(title, table.unpack(elements))
  end
end

---@param more table<string, profkit.Option>?
function CommandLine:add_input_options(more)
  self:add_group(
    "Input",
    util.merged(more, {
      parser = { argument = "NAME", about = "the format, if not the one found from the content" },
      metric = {
        argument = "NAME",
        many = true,
        about = "its name, or a part that is unique; for a table, repeat it for more columns",
      },
      jobs = {
        argument = "N",
        about = "load in this many processes; for many files, by default the cores",
      },
      plugin = { argument = "FILE.lua", many = true, about = "adds parsers, filters and reports" },
    })
  )
end

---@param filters table<string, profkit.Filter>? if not all of them
function CommandLine:add_filters(filters)
  local elements = {}
  for name, filter in pairs(filters or pk.filters) do
    local element = filter.argument and self.parser:option(flag_for(name)):argname(filter.argument)
      or self.parser:flag(flag_for(name))
    elements[#elements + 1] = element
      :count("*")
      :description(filter.about or "")
      :action(function(_, _, argument)
        table.insert(self.filters, { name = name, argument = filter.argument and argument })
      end)
    elements = util.joined(elements, self:add_options(filter.options))
  end
  if #elements > 0 then
    self.parser:group("Filters, applied in the order given", table.unpack(elements))
  end
end

function CommandLine:add_output_options()
  self:add_group("Output", {
    as = {
      argument = "FORM",
      about = "the form of rows",
      choices = Out.FORMS,
    },
    limit = { argument = "N", about = "how many rows; 0 for all" },
    sort = { argument = "COLUMN", about = "the column to sort by" },
    output = { argument = "FILE", about = "written whole or not at all; also --output" },
  })
end

---Turns `--scale -1` into `--scale=-1`, because argparse would take the number for a flag.
---@param words string[]
---@return string[]
local function with_numbers_attached(words)
  local attached = {}
  for _, word in ipairs(words) do
    if word:find "^%-%.?%d" and (attached[#attached] or ""):find "^%-%-[%w-]+$" then
      attached[#attached] = attached[#attached] .. "=" .. word
    else
      attached[#attached + 1] = word
    end
  end
  return attached
end

---@param epilog? fun(): string
---@return string
function CommandLine:help(epilog)
  return (epilog and self.parser:epilog(epilog()) or self.parser):get_help()
end

---The coroutine in which `line_of` is running a command.
local describing

---The command line that a command would parse. The command is stopped there, and does nothing.
---@param command fun(words: string[])
---@param words string[] that ask for its help
---@return profkit.CommandLine
local function line_of(command, words)
  describing = coroutine.create(command)
  local resumed, line = coroutine.resume(describing, words)
  return resumed and line or error(line, 0)
end

---Prints the help or the version and gives nothing, if that was asked for.
---@param words string[]
---@param epilog? fun(): string
---@return table? values by option, with the other words in `files`
function CommandLine:parse(words, epilog)
  self:add_options { help = { about = "shows this" }, version = { about = "shows the version" } }
  if coroutine.running() == describing then
    self.epilog = epilog
    coroutine.yield(self)
  end
  self.parser:argument("files"):args("*"):hidden(true)
  local valid, values = self.parser:pparse(with_numbers_attached(words))
  if not valid then
    local problems =
      { (values:gsub("\n", ". "):gsub("^Did", "did")), table.unpack(registries.broken "filters") }
    util.raise("%s; try %s --help", table.concat(problems, "; "), self.parser._name)
  elseif values.version then
    print("profkit " .. pk.version)
  elseif values.help then
    print(self.short_help and self.short_help() or self:help(epilog))
  else
    user_modules.register("parsers", values.parser)
    user_modules.register("reports", values.report)
    return values
  end
end

---The values that were given for these options.
---@param values table
---@param options table?
---@return table
local function values_for(values, options)
  local given = {}
  for name in pairs(options or {}) do
    given[name] = (type(values[name]) ~= "table" or values[name][1]) and values[name] or nil
  end
  return given
end

---Warns if the current metric has no cost while others have.
---@param profile profkit.Profile
---@return profkit.Profile
local function with_metric_advice(profile)
  local others = {}
  for _, metric in ipairs(profile.total == 0 and profile.metrics or {}) do
    if profile:use(metric.name).total ~= 0 then
      others[#others + 1] = "--metric " .. metric.name
    end
  end
  local costliest = others[1] and profile:top(1)[1]
  if not others[1] or (costliest and costliest.self ~= 0) then -- gains and losses may add up to 0
    return profile
  end
  local message = "every cost in %s is 0; try %s"
  return profile:with_warning(message:format(profile.metric, table.concat(others, " or ")))
end

---What the filters that were given and the report say that they need; nil if one does not say.
---@param report string|profkit.Report|nil
---@param values table
---@return profkit.Needs?
function CommandLine:needs(report, values)
  local entries, needs = { type(report) == "string" and pk.reports[report] or report }, {}
  for _, step in ipairs(self.filters) do
    table.insert(entries, pk.filters[step.name])
  end
  for _, entry in ipairs(entries) do
    if not entry.needs then
      return nil
    end
    for option, need in pairs(entry.needs) do
      needs[#needs + 1] = (math.type(option) or values[option]) and need or nil
    end
  end
  return needs
end

---The profile after the filters that were given.
---@param profile profkit.Profile
---@param values table
---@param side string? of a comparison, whose own filters apply too
---@return profkit.Profile
function CommandLine:filtered(profile, values, side)
  for _, step in ipairs(self.filters) do
    local options = values_for(values, pk.filters[step.name].options)
    if (step.side or side) == side then
      profile = profile[step.name](profile, step.argument or options, step.argument and options)
    end
  end
  return with_metric_advice(profile)
end

return {
  new = new,
  without_flags = without_flags,
  line_of = line_of,
  load_plugins = load_plugins,
  run_script = run_script,
  scripts = scripts,
  values_for = values_for,
  flag_for = flag_for,
}
