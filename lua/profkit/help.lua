--- pk.help: explains a filter, report, format, function or method. Filters and reports describe
--- themselves, and the rest is read from the comments in the source, so nothing is said twice.

local options = require "profkit.base.options"
local selector = require "profkit.base.selector"
local util = require "profkit.base.util"

local OVERVIEW = [[
p is a profile; pk.load "FILE" reads another. Try:
  p:top(20)                      p:functions { sort = "total" }
  p:callers "=parse"             p:calltree { inverted = true }
  p:focus "parse":hide "file~^/usr/":top()
  p:top(0):where "module=libc":group_by "file"
  p:write "report.html"
]]

---A function's parameters and the comment above it, without the type annotations.
---@param name string
---@param fn function
---@return string
local function documented(name, fn)
  local info, lines = debug.getinfo(fn, "Su"), {}
  local file <close> = info.source:find "^@" and io.open(info.source:sub(2)) or nil
  for _ = 1, file and info.linedefined - 1 or 0 do
    local comment = (file and file:read "l" or ""):match "^%s*%-%-%-(.*)"
    lines = comment
        and util.joined(lines, { not comment:find "^@" and "  " .. comment:gsub("^ ", "") or nil })
      or {}
  end
  local parameters = {}
  for i = name:find ":" and 2 or 1, info.nparams do
    parameters[#parameters + 1] = debug.getlocal(fn, i)
  end
  parameters[#parameters + 1] = info.isvararg and "..." or nil
  return table.concat(
    util.joined({ ("%s(%s)"):format(name, table.concat(parameters, ", ")) }, lines),
    "\n"
  )
end

---@param usage string
---@param entry { about?: string, options?: table }
---@return string
local function described(usage, entry)
  local lines = { usage, "  " .. (entry.about or "") }
  for _, name in ipairs(util.sorted_keys(entry.options or {})) do
    local option = options.expand(entry.options[name])
    local choices = option.choices and " (" .. table.concat(option.choices, ", ") .. ")" or ""
    lines[#lines + 1] = not option.hidden
        and ("    %s = %s  %s%s"):format(
          name,
          option.argument or "true",
          option.about or "",
          choices
        )
      or nil
  end
  return table.concat(lines, "\n")
end

---@param title string
---@param names string[]
---@return string
local function wrapped(title, names)
  local lines = { ("%-10s"):format(title) }
  for _, name in ipairs(names) do
    lines[#lines + 1] = #lines[#lines] + #name > 78 and (" "):rep(10) or nil
    lines[#lines] = lines[#lines] .. " " .. name
  end
  return table.concat(lines, "\n")
end

---@param functions table
---@return string[]
local function public(functions)
  local names = {}
  for _, name in ipairs(util.sorted_keys(functions)) do
    names[#names + 1] = not name:find "^_"
        and type(functions[name]) == "function"
        and debug.getinfo(functions[name], "S").what == "Lua"
        and name
      or nil
  end
  return names
end

---@param pk table the public interface
---@param topic string?
---@return string
return function(pk, topic)
  local classes = {
    { "p:", require("profkit.model.profile").methods },
    { "rows:", require("profkit.output.rows").methods },
    { "pk.", pk },
    { "builder:", require "profkit.model.builder" },
  }
  if topic == nil then
    local parts = {
      OVERVIEW,
      wrapped("filters", util.sorted_keys(pk.filters)),
      wrapped("reports", util.sorted_keys(pk.reports)),
    }
    for i = 1, 3 do
      parts[#parts + 1] = wrapped(classes[i][1], public(classes[i][2]))
    end
    return table.concat(parts, "\n")
      .. '\n\nhelp "focus" explains one of them, and help "selectors" the ways to pick functions.'
  end
  local name, parts = tostring(topic):match "[%w_]*$", {}
  local filter, report, parser = pk.filters[name], pk.reports[name], pk.parsers[name]
  parts[#parts + 1] = filter and described(("p:%s(%s)"):format(name, filter.argument or ""), filter)
  for _, class in ipairs(classes) do
    parts[#parts + 1] = type(class[2][name]) == "function"
        and documented(class[1] .. name, class[2][name])
      or nil
  end
  parts[#parts + 1] = report
    and described(('p:%s("%s", options)'):format(report.rows and "rows" or "report", name), report)
  parts[#parts + 1] = parser and described("the format " .. name, parser)
  parts[#parts + 1] = (name:find "^selector" or filter and filter.argument == "SELECTOR")
      and selector.help()
    or nil
  return #parts > 0 and table.concat(parts, "\n\n")
    or ("There is no help on %s; help() lists what there is."):format(pk.text.quote(topic))
end
