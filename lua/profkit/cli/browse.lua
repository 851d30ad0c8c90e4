--- profkit browse FILE..., or profkit browse --base FILE... --new FILE...

local ALL_NEEDS = require("profkit.base.needs").ALL
local Browser = require "profkit.cli.browse.browser"
local Session = require "profkit.cli.browse.session"
local command = require "profkit.cli.browse.command"
local directories = require "profkit.read.directories"
local files = require "profkit.cli.files"
local pk = require "profkit"
local screen = require "profkit.cli.browse.screen"
local sides = require "profkit.cli.sides"
local util = require "profkit.base.util"

local USAGE = [[
profkit browse FILE... [options]
       profkit browse --base FILE... --new FILE... [options] ]]

local DESCRIPTION =
  "Browses a profile in the terminal, or a comparison of two sides. There, ? lists the keys."

---When each file last changed; nothing if one of them, such as a pipe, cannot be read again.
---@param paths string[]
---@return string?
local function stamp_of(paths)
  local times = {}
  for i, path in ipairs(paths) do
    local kind, modified = pk.system.inspect(path)
    if path == "-" or kind ~= "file" or path:find "^/dev/" then
      return nil
    end
    times[i] = modified
  end
  return table.concat(times, " ")
end

---@param values table
---@param base string[] empty unless it is a comparison
---@param new string[]
---@return profkit.Loader
local function loader(values, base, new)
  local paths = directories.expanded(util.joined(base, new))
  local stamp = stamp_of(paths)
  local function each(list, loading)
    local runs = {}
    for profile in files.each(list, loading, true) do
      table.insert(runs, profile)
    end
    return runs
  end
  return function(needs)
    if stamp and stamp ~= stamp_of(paths) then
      util.raise "this needs more of the file, which has changed since it was read; browse it anew"
    end
    local loading = util.merged(values, { files = new, files_from = false })
    needs = stamp and needs
    loading.needs = needs or ALL_NEEDS
    if #base == 0 then
      return { new = { files.merged(loading) } }, needs
    end
    local before = each(base, loading)
    return { base = before, new = base == new and before or each(new, loading) }, needs
  end
end

---@param words string[]
return function(words)
  local line = sides.command_line("browse", USAGE, DESCRIPTION, {})
  local source = pk.reports.lines.options --[[@as table]]
  line:add_group(
    "Files",
    util.merged(files.options, { source = source.source, source_map = source.source_map })
  )
  local values = line:parse(words)
  if not values then
    return
  end
  local named, base, new = files.named(values), values.base, values.new
  if #base + #new == 0 then
    base, new = sides.are_filtered_apart(values) and named or {}, named
  elseif #named > 0 or #base == 0 or #new == 0 then
    util.raise "browse takes files, or --base FILE... and --new FILE..."
  end
  if #new == 0 then
    util.raise "name a profile to read, or - for standard input; try profkit browse --help"
  end
  screen.check(#base > 0 and "profkit diff" or "profkit top, calltree or lines")
  local comparing = #base > 0 and sides.take_options(values) or {}
  local session = Session.new(loader(values, base, new), values.filter_steps, comparing)
  session.metric = values.metric[1]
  local browser = Browser.new(session, values)
  browser:run()
  print(command.for_screen(browser, values, base, new))
end
