--- The command line, generated from the registries, so that an extension gets flags as a built-in does.

local Out = require "profkit.output.out"
local argparse = require "argparse"
local declared = require "profkit.base.options"
local pk = require "profkit"
local registries = require "profkit.base.registry"
local user_modules = require "profkit.cli.user_modules"
local util = require "profkit.base.util"

---@class profkit.CommandLine
---@field parser any argparse's
---@field steps profkit.FilterStep[] the filters, in the order given
---@field choices table<string, string[]> by flag, such as "--as"
---@field epilog? fun(): string what follows the flags in its help
---@field short_help? fun(): string what --help prints in place of every flag
---@field flags table<string, boolean> the options that have a flag
local CommandLine = {}
CommandLine.__index = CommandLine

local arguments = {
  ---The options that lay out the rows of any report.
  LAYOUT = {
    as = { argument = "FORM", about = "the form of rows", choices = Out.FORMS },
    limit = { argument = "N", about = "how many rows; 0 for all" },
    sort = { argument = "COLUMN", about = "the column to sort by" },
  },
  PLUGIN = { argument = "FILE.lua", many = true, about = "adds parsers, filters and reports" },
}

---@param name string such as "profkit diff"
---@param usage string
---@param description string
---@return profkit.CommandLine
function arguments.new(name, usage, description)
  local parser = argparse(name)
  parser:usage("Usage: " .. usage):description(description):add_help(false)
  parser:help_max_width(100):help_description_margin(28)
  return setmetatable({ parser = parser, steps = {}, flags = {}, choices = {} }, CommandLine)
end

---@param flags string such as "-h --help"
---@param argument string? what its value is called, if it takes one
---@param about string?
---@return any element argparse's
function CommandLine:add_flag(flags, argument, about)
  local element = argument and self.parser:option(flags):argname(argument)
    or self.parser:flag(flags)
  return element:description(about or "")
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
      local flag = declared.flag_for(name)
      local flags = name == "output" and "-o" or name == "help" and "-h --help" or flag
      local about = (option.about or "") .. choices .. default
      local element =
        self:add_flag(flags, option.argument, about):target(name):hidden(hidden or false)
      if name == "output" then -- argparse would list the two names on ragged lines
        element:hidden_name "--output"
      end
      elements[#elements + 1] = option.many and element:count "*" or element
      self.flags[name], self.choices[flag] = true, option.choices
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
      plugin = arguments.PLUGIN,
    })
  )
end

---@param name string
---@param side string? the only side of a comparison that this flag applies it to
---@return any element
function CommandLine:add_filter(name, side)
  local filter, flag = pk.filters[name], declared.flag_for(side and side .. "_" .. name or name)
  return self
    :add_flag(flag, filter.argument, filter.about)
    :count("*")
    :action(function(_, _, argument)
      table.insert(
        self.steps,
        { name = name, argument = filter.argument and argument, side = side }
      )
    end)
end

---@param filters table<string, profkit.Filter>? if not all of them
function CommandLine:add_filters(filters)
  local elements = {}
  for name, filter in pairs(filters or pk.filters) do
    table.insert(elements, self:add_filter(name))
    elements = util.joined(elements, self:add_options(filter.options))
  end
  if #elements > 0 then
    self.parser:group("Filters, applied in the order given", table.unpack(elements))
  end
end

function CommandLine:add_output_options()
  local output = { argument = "FILE", about = "written whole or not at all; also --output" }
  self:add_group("Output", util.merged(arguments.LAYOUT, { output = output }))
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

---@return string
function CommandLine:help()
  return (self.epilog and self.parser:epilog(self.epilog()) or self.parser):get_help()
end

---The coroutine in which `line_of` is running a command.
local describing

---The command line that a command would parse. The command is stopped there, and does nothing.
---@param command fun(words: string[])
---@param words string[] that ask for its help
---@return profkit.CommandLine
function arguments.line_of(command, words)
  describing = coroutine.create(command)
  local resumed, line = coroutine.resume(describing, words)
  return resumed and line or error(line, 0)
end

---Prints the help or the version and gives nothing, if that was asked for.
---@param words string[]
---@return table? values by option, with the filters in `filter_steps` and the other words in `files`
function CommandLine:parse(words)
  self:add_options { help = { about = "shows this" }, version = { about = "shows the version" } }
  if coroutine.running() == describing then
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
    print(self.short_help and self.short_help() or self:help())
  else
    user_modules.register("parsers", values.parser)
    user_modules.register("reports", values.report)
    for _, step in ipairs(self.steps) do
      step.options = declared.values_for(values, pk.filters[step.name].options)
    end
    values.filter_steps = self.steps
    return values
  end
end

return arguments
