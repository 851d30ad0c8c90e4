--- profkit completion bash|zsh|fish: a script that completes commands, reports, flags and values.

local arguments = require "profkit.cli.arguments"
local catalog = require "profkit.cli.catalog"
local pk = require "profkit"
local util = require "profkit.base.util"

local quoted = util.shell_quote

local DESCRIPTION = [[
Prints completions for a shell. Put `source <(profkit completion bash)` in ~/.bashrc, the same with zsh after compinit in ~/.zshrc, or `profkit completion fish | source` in fish's config.fish.]]

local NAMES_A_FILE = {
  FILE = true,
  ["FILE.lua"] = true,
  DIR = true,
  DIRECTORY = true,
  LIST = true,
  TAGS = true,
  PROGRAM = true,
}

---The words that need no quoting. Shells expand a list of choices again, so no others are offered.
---@param words string[]
---@return string
local function plain(words)
  local kept = util.filter(words, function(word)
    return tostring(word):find "^[%w_.+-]+$"
  end)
  return table.concat(kept, " ")
end

---@param about string
---@return string
local function first_sentence(about)
  return pk.text.printable(about:match "^(.-)%.%s" or about:match "^[^\n]*")
end

local BASH = [=[
_profkit() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} flags= choices= operands=
  # Bash splits --as=json into three words.
  if [[ $word == = ]]; then word=; elif [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD-2]}; fi
  case ${COMP_WORDS[1]} in
%s  esac
  COMPREPLY=()
  if [[ -n $choices ]]; then
    COMPREPLY=($(compgen -W "$choices" -- "$word"))
  elif [[ $word == -* ]]; then
    COMPREPLY=($(compgen -W "$flags" -- "$word"))
  elif ((COMP_CWORD == 1)); then
    COMPREPLY=($(compgen -W %s -- "$word"))
  elif [[ -n $operands ]]; then
    COMPREPLY=($(compgen -W "$operands" -- "$word"))
  fi
}
complete -o default -F _profkit profkit
]=]

local ZSH = [=[
#compdef profkit
_profkit() {
  if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
    local -a commands=(
%s    )
    _describe command commands
    _files
    return
  fi
  case $words[2] in
%s  esac
}
if [ "$funcstack[1]" = _profkit ]; then _profkit "$@"; else compdef _profkit profkit; fi
]=]

local FISH = [[
function __profkit_is
    set -l word (commandline -opc)[2]
    contains -- "$word" %s; or set word _
    contains -- $word $argv
end
complete -c profkit -e
]]

---@type table<string, fun(commands: profkit.Subcommand[], bare: profkit.Subcommand, names: string): string>
local SHELLS = {}

function SHELLS.bash(commands, bare, names)
  local cases = util.map(util.joined(commands, { bare }), function(command)
    local flags, values = {}, {}
    for _, flag in ipairs(command.flags) do
      table.insert(flags, plain(flag.names))
      if flag.choices then
        table.insert(
          values,
          ("%s) choices='%s' ;; "):format(quoted(flag.names[1]), plain(flag.choices))
        )
      end
    end
    return ("  %s)\n    flags='%s' operands='%s'\n    case $previous in %sesac ;;\n"):format(
      command == bare and "*" or command.name,
      table.concat(flags, " "),
      plain(command.operands or {}),
      table.concat(values)
    )
  end)
  return BASH:format(table.concat(cases), quoted(names))
end

---@param flag profkit.Flag
---@param name string
---@return string
local function zsh_flag(flag, name)
  local about = first_sentence(flag.about):gsub("[][\\:$`]", "\\%0")
  if not flag.argument then
    return quoted(("*%s[%s]"):format(name, about))
  end
  local action = flag.choices and ("(%s)"):format(plain(flag.choices))
    or NAMES_A_FILE[flag.argument] and "_files"
    or " "
  local joint = name:find "^%-%-" and "=" or ""
  return quoted(
    ("*%s%s[%s]:%s:%s"):format(name, joint, about, flag.argument:gsub("[^%w=.|]", ""), action)
  )
end

function SHELLS.zsh(commands, bare)
  local described = util.map(commands, function(command)
    return ("      %s\n"):format(quoted(command.name .. ":" .. first_sentence(command.about)))
  end)
  local cases = util.map(util.joined(commands, { bare }), function(command)
    local specs = {}
    for _, flag in ipairs(command.flags) do
      for _, name in ipairs(flag.names) do
        table.insert(specs, zsh_flag(flag, name))
      end
    end
    table.insert(
      specs,
      command.operands and ("'*:name:(%s)'"):format(plain(command.operands)) or "'*:file:_files'"
    )
    return ("  %s) _arguments \\\n    %s ;;\n"):format(
      command == bare and "*" or command.name,
      table.concat(specs, " \\\n    ")
    )
  end)
  return ZSH:format(table.concat(described), table.concat(cases))
end

---@param word string
---@return string
local function fish_quoted(word)
  return "'" .. word:gsub("['\\]", "\\%0") .. "'"
end

---@param flag profkit.Flag
---@return string
local function fish_flag(flag)
  local words = util.map(flag.names, function(name)
    return (name:find "^%-%-" and "-l " or "-s ") .. fish_quoted(name:match "^%-*(.*)")
  end)
  if flag.choices then
    table.insert(words, ("-x -a '%s'"):format(plain(flag.choices)))
  elseif flag.argument then
    table.insert(words, NAMES_A_FILE[flag.argument] and "-r" or "-x")
  end
  return table.concat(words, " ") .. " -d " .. fish_quoted(first_sentence(flag.about))
end

function SHELLS.fish(commands, bare, names)
  local lines, users, order = { FISH:format(names) }, {}, {}
  local function add(condition, rest)
    table.insert(lines, ("complete -c profkit -n '%s' %s\n"):format(condition, rest))
  end
  for _, command in ipairs(util.joined(commands, { bare })) do
    if command ~= bare then
      add(
        "test (count (commandline -opc)) = 1",
        ("-a %s -d %s"):format(command.name, fish_quoted(first_sentence(command.about)))
      )
    end
    if command.operands then
      add("__profkit_is " .. command.name, ("-f -a '%s'"):format(plain(command.operands)))
    end
    for _, flag in ipairs(util.map(command.flags, fish_flag)) do
      order[#order + 1] = not users[flag] and flag or nil
      users[flag] = (users[flag] or "__profkit_is")
        .. " "
        .. (command == bare and "_" or command.name)
    end
  end
  for _, flag in ipairs(order) do
    add(users[flag], flag)
  end
  return table.concat(lines)
end

---@param words string[]
return function(words)
  local line = arguments.new("profkit completion", "profkit completion bash|zsh|fish", DESCRIPTION)
  local values = line:parse(words)
  if not values then
    return
  elseif #values.files ~= 1 or not SHELLS[values.files[1]] then
    util.raise "completion takes the name of a shell: bash, zsh or fish"
  end
  local list = catalog()
  local commands = util.filter(list, function(command)
    return plain { command.name } ~= ""
  end)
  local names = util.map(commands, function(command)
    return command.name
  end)
  io.write(SHELLS[values.files[1]](commands, list[1], table.concat(names, " ")))
end
