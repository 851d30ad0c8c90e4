--- Every command and report with its flags, read from the command lines that they really parse.
--- The manual page and the completions are made from this.

local COMMANDS = require "profkit.cli.command_names"
local arguments = require "profkit.cli.arguments"
local registries = require "profkit.base.registry"
local util = require "profkit.base.util"

---@class profkit.Flag
---@field names string[] such as { "-o", "--output" }
---@field argument? string
---@field about string
---@field choices? string[]
---@field group? string its heading in --help

---@class profkit.Subcommand
---@field name string "" for the command with no report named
---@field is_report boolean
---@field usage string
---@field about string
---@field flags profkit.Flag[]
---@field operands? string[] the words that may follow it, if those are not files

---The registries that hold the values of some flags.
local NAMED_IN = { ["--parser"] = "parsers", ["--report"] = "reports", ["--with"] = "profilers" }

---@param line profkit.CommandLine
---@return profkit.Flag[]
local function flags_of(line)
  local flags, group_of = {}, {}
  for _, group in ipairs(line.parser._groups) do
    for _, option in ipairs(group) do
      group_of[option] = group.name
    end
  end
  for _, option in ipairs(line.parser._options) do
    local long = option._aliases[#option._aliases]
    if not option._hidden then
      table.insert(flags, {
        names = option._aliases,
        argument = option._argname,
        about = option._description or "",
        choices = NAMED_IN[long] and registries.names(NAMED_IN[long]) or line.choices[long],
        group = group_of[option],
      })
    end
  end
  return flags
end

---@param name string
---@param module string
---@param words string[]
---@return profkit.Subcommand
local function describe(name, module, words)
  local line = arguments.line_of(require("profkit.cli." .. module), words)
  return {
    name = name,
    is_report = module == "report",
    usage = line.parser._usage:gsub("^Usage: ", ""),
    about = line.parser._description or "",
    flags = flags_of(line),
  }
end

---@return profkit.Subcommand[] # the bare command, then the commands, then the reports
return function()
  local list, reports = { describe("", "report", { "--help" }) }, registries.names "reports"
  local operands = { completion = { "bash", "zsh", "fish" }, help = util.joined(COMMANDS, reports) }
  for _, name in ipairs(COMMANDS) do
    table.insert(list, describe(name, name, { "--help" }))
    list[#list].operands = operands[name]
  end
  for _, name in ipairs(reports) do
    list[#list + 1] = not util.set(COMMANDS)[name] and describe(name, "report", { name, "--help" })
      or nil
  end
  return list
end
