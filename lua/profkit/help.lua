--- pk.help: explains a filter, report, format, function or method. Filters and reports describe
--- themselves, and the rest is read from the comments in the source, so nothing is said twice.

local options = require "profkit.base.options"
local selector = require "profkit.base.selector"
local util = require "profkit.base.util"

local help = {}

---The names that `help()` lists and Tab completes, beside the filters and reports. The rest are for
---the authors of extensions: `help "NAME"` explains those too.
-- stylua: ignore
help.EVERYDAY = {
  ["p:"] = {
    "as_stacks", "cycles", "functions", "line_costs", "report", "rows", "sizes", "stacks", "use", "write",
  },
  ["rows:"] = { "compute", "group_by", "limit", "render", "select", "sort", "sum", "where" },
  ["pk."] = { "check", "diff", "help", "load", "merge", "parse", "record", "recorder" },
}

local OVERVIEW = [[
p is a profile; pk.load "FILE" reads another. Try:
  p:top(20)                      p:functions { sort = "total" }
  p:callers "=parse"             p:calltree { inverted = true }
  p:focus "parse":hide "file~^/usr/":top()
  p:lines "=parse"               p:timeline { by = "thread" }
  p:top(0):where "module=libc":group_by "file"
  p:write "report.html"
]]

---The lines of the comment above a function, without the type annotations.
---@param info debuginfo
---@return string[]
local function comment_above(info)
  local file <close> = info.source:find "^@" and io.open(info.source:sub(2)) or nil
  if not file then
    return {}
  end
  local lines = {}
  for _ = 1, info.linedefined - 1 do
    local comment = (file:read "l" or ""):match "^%s*%-%-%- ?(.*)"
    if not comment then
      lines = {}
    elseif not comment:find "^@" then
      table.insert(lines, "  " .. comment)
    end
  end
  return lines
end

---@param name string
---@param fn function
---@return string
local function function_help(name, fn)
  local info, parameters = debug.getinfo(fn, "Su"), {}
  for i = name:find ":" and 2 or 1, info.nparams do
    table.insert(parameters, (debug.getlocal(fn, i)))
  end
  if info.isvararg then
    table.insert(parameters, "...")
  end
  local usage = ("%s(%s)"):format(name, table.concat(parameters, ", "))
  return table.concat({ usage, table.unpack(comment_above(info)) }, "\n")
end

---@param usage string
---@param entry { about?: string, options?: table }
---@return string
local function entry_help(usage, entry)
  local lines = { usage, "  " .. (entry.about or "") }
  for _, name in ipairs(util.sorted_keys(entry.options or {})) do
    local option = options.expand(entry.options[name])
    local choices = option.choices and " (" .. table.concat(option.choices, ", ") .. ")" or ""
    if not option.hidden then
      local value, about = option.argument or "true", option.about or ""
      table.insert(lines, ("    %s = %s  %s%s"):format(name, value, about, choices))
    end
  end
  return table.concat(lines, "\n")
end

---@param title string
---@param names string[]
---@return string
local function wrapped(title, names)
  local lines = { ("%-10s"):format(title) }
  for _, name in ipairs(names) do
    if #lines[#lines] + #name > 78 then
      table.insert(lines, (" "):rep(10))
    end
    lines[#lines] = lines[#lines] .. " " .. name
  end
  return table.concat(lines, "\n")
end

---@param pk table the public interface
---@param topic string?
---@return string
function help.explain(pk, topic)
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
    for _, prefix in ipairs { "p:", "rows:", "pk." } do
      parts[#parts + 1] = wrapped(prefix, help.EVERYDAY[prefix])
    end
    return table.concat(parts, "\n")
      .. '\n\nhelp "focus" explains one of them, and help "selectors" the ways to pick functions.'
  end
  local name, parts = tostring(topic):match "[%w_]*$", {}
  local filter, report, parser = pk.filters[name], pk.reports[name], pk.parsers[name]
  if filter then
    table.insert(parts, entry_help(("p:%s(%s)"):format(name, filter.argument or ""), filter))
  end
  for _, class in ipairs(classes) do
    if type(class[2][name]) == "function" then
      table.insert(parts, function_help(class[1] .. name, class[2][name]))
    end
  end
  if report then
    local is_shadowed = filter or classes[1][2][name]
    local usage = is_shadowed
        and ('p:%s("%s", options)'):format(report.rows and "rows" or "report", name)
      or ("p:%s(options)"):format(name)
    table.insert(parts, entry_help(usage, report))
  end
  if parser then
    table.insert(parts, entry_help("the format " .. name, parser))
  end
  if name:find "^selector" or (filter and filter.argument == "SELECTOR") then
    table.insert(parts, selector.help())
  end
  if #parts == 0 then
    return ("There is no help on %s; help() lists what there is."):format(pk.text.quote(topic))
  end
  return table.concat(parts, "\n\n")
end

return help
