--- pk.help: explains a function, method, object or format. The text is the manual's section on it or,
--- where there is none, what its source declares, so nothing is said twice.

local catalog = require "profkit.help.catalog"
local manual = require "profkit.help.manual"
local selector = require "profkit.base.selector"
local spelling = require "profkit.base.spelling"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

local help = {}

local PROFILE, ROWS = catalog.CLASSES[1], catalog.CLASSES[2]

local OVERVIEW = [[
p is a profile; pk.load "FILE" reads another. Try:
  p:top(20)                      p:functions { sort = "total" }
  p:callers "=parse"             p:calltree { inverted = true }
  p:lines "=parse"               p:focus "parse":hide "file~^/usr/":top()
  p:write "report.html"          p:top(0):where "module=libc":group_by "file"
]]

---@param title string
---@param names string[]
---@return string
local function listed(title, names)
  return manual.wrap(("%-9s"):format(title), table.concat(names, " "))
end

---@param pk table
---@return string
local function overview(pk)
  return table.concat({
    OVERVIEW,
    listed("filters", util.sorted_keys(pk.filters)),
    listed("reports", util.sorted_keys(pk.reports)),
    listed("p:", PROFILE.everyday),
    listed("rows:", ROWS.everyday),
    listed("pk.", catalog.EVERYDAY_FUNCTIONS),
    '\nhelp "focus" explains a name, help(p) a value, and help "selectors" the ways',
    "to pick functions.",
  }, "\n")
end

---@param known table<string, profkit.Option>
---@return string
local function options_help(known)
  return "  Options:\n"
    .. manual.definitions(util.map(util.sorted_keys(known), function(name)
      local option, parts = known[name], {}
      parts[1] = option.about
      parts[#parts + 1] = option.choices and "one of " .. table.concat(option.choices, ", ")
      parts[#parts + 1] = option.default and ("%s unless given"):format(option.default) or nil
      return { name, table.concat(parts, "; ") }
    end))
end

---What to type to call a method, filter or report.
---@param callable profkit.Callable
---@return string
function help.call_of(callable)
  local entry, first = callable.entry or {}, callable.parameters[1]
  if entry.outputs and not entry.rows then
    return ('p:write "%s"'):format((entry.outputs[1]:gsub("%*", "profile")))
  end
  local is_optional = not first
    or first.name == "options"
    or first.type:find "%?$"
    or (callable.options.of and not callable.options.of.required)
  local argument = first and (first.type:find "Selector" and "SELECTOR" or first.name:upper())
  return ("%s(%s)"):format(callable.name, is_optional and "" or '"' .. argument .. '"')
end

---@param callable profkit.Callable
---@return string
local function callable_help(callable)
  local names = util.map(callable.parameters, function(parameter)
    return parameter.name == "wanted" and "selector" or parameter.name:lower()
  end)
  local usage = ("%s(%s)"):format(callable.name, table.concat(names, ", "))
  local section = callable.section or callable.about:gsub("[^.]$", "%0.")
  -- A section starts with the usage, which is the title here.
  local parts, example =
    manual.set((section:gsub("^%s*`%l+[.:].-` ", ""):gsub("^%l", string.upper)))
  local known = callable.options
  local entry = catalog.report(callable.name:match "^p:(.*)" or "")
  for name, option in pairs(entry and entry.options or {}) do -- as with p:top, a method and a report
    known[name] = known[name] and option
  end
  for name, option in pairs(known) do
    local is_told = not option.about and section:find("`" .. name .. "`", 1, true)
    known[name] = not is_told and option or nil
  end
  if next(known) and not manual.options_in(section)[1] then
    table.insert(parts, options_help(known))
  end
  if usage:find "%(selector" then
    table.insert(parts, '  help "selectors" lists the ways to pick functions.')
  end
  local call = callable.name:match ":.*" or callable.name:match "^pk%..*"
  example = example
    or (call and manual.example(call:gsub("%.", "%%.") .. ' ?[({"]'))
    or (callable.name:find "^p:" and help.call_of(callable)) -- their arguments are text
  parts[#parts + 1] = example and manual.as_example(example) or nil
  return usage .. "\n" .. table.concat(parts, "\n\n")
end

---@param pk table
---@param class profkit.Class
---@return string
local function class_help(pk, class)
  local section = class.section and manual.section(class.section)
  local maker = not section and pk[class.variable] -- such as pk.recorder
  local parts, example = manual.set(section or maker and catalog.of_function(pk, maker).about or "")
  local methods = table.concat(catalog.method_names(class, true), " ")
  table.insert(parts, manual.wrap("  Methods: ", methods))
  example = example or manual.example(("%%f[%%w]%s:%%a"):format(class.variable))
  parts[#parts + 1] = example and manual.as_example(example)
  return ("profkit.%s, here called %s\n%s"):format(
    class.name,
    class.variable,
    table.concat(parts, "\n\n")
  )
end

---Everything that has a name. With an owner, as in "rows:sort" or "pk.rows", there is at most one.
---@param pk table
---@param topic string
---@return string[] explanations
local function by_name(pk, topic)
  local owner, name = topic:match "^%s*([%w_]+)[.:]([%w_]+)"
  name = name or topic:match "^%s*([%w_]*)"
  local parts = {}
  for _, class in ipairs(catalog.CLASSES) do
    local method = catalog.method(class, name)
    -- The filters of runs, and the methods of the rarer objects, would only crowd the answer.
    local is_aside = parts[1] and (class.name == "Runs" or not class.section)
    if method and (owner == class.variable or not (owner or is_aside)) then
      table.insert(parts, callable_help(method))
    end
    if not owner and (name == class.variable or name == class.noun) then
      table.insert(parts, 1, class_help(pk, class))
    end
  end
  local report = not owner and catalog.report(name)
  if report and not catalog.method(PROFILE, name).parameters[1] and report.parameters[1] then
    -- A method that takes no options has the report's name, as with labels.
    local paragraphs = manual.set(report.section or report.about)
    table.insert(
      parts,
      ('p:rows("%s", options)\n%s'):format(name, table.concat(paragraphs, "\n\n"))
    )
  end
  if type(pk[name]) == "function" and (not owner or owner == "pk" or owner == "profkit") then
    table.insert(parts, callable_help(catalog.of_function(pk, pk[name])))
  end
  if owner then
    return parts[1] and parts or by_name(pk, name)
  elseif pk.parsers[name] then
    local about = manual.wrap("  ", pk.parsers[name].about or "")
    local example = manual.as_example(('pk.load("FILE", { parser = "%s" })'):format(name))
    table.insert(parts, ("the format %s\n%s\n\n%s"):format(name, about, example))
  elseif name:find "^selectors?$" then
    table.insert(parts, 1, selector.help())
  elseif name == "pk" then
    table.insert(parts, overview(pk))
  end
  return parts
end

---The names that help knows.
---@param pk table the public interface
---@return string[]
function help.topics(pk)
  local names = util.joined({ "selectors" }, catalog.EVERYDAY_FUNCTIONS)
  for _, class in ipairs(catalog.CLASSES) do
    names = util.joined(names, class.section and catalog.method_names(class, true) or {})
    table.insert(names, class.noun)
  end
  return util.sorted_keys(util.merged(util.set(names), pk.parsers))
end

---@param fn function
---@return string?
local function standard_name(fn)
  for _, library in ipairs { "_G", "string", "table", "math", "io", "os", "utf8", "coroutine" } do
    for name, value in pairs(package.loaded[library]) do
      if value == fn and debug.getinfo(fn, "S").what == "C" then
        return library == "_G" and name or library .. "." .. name
      end
    end
  end
end

---@param pk table the public interface
---@param topic any a name or a value
---@return string
function help.explain(pk, topic)
  local class = catalog.class_of(topic)
  if topic == nil or topic == pk then
    return overview(pk)
  elseif class then
    return class_help(pk, class)
  elseif type(topic) == "function" then
    local name = standard_name(topic)
    return name and name .. " is Lua's own: see the Lua reference manual."
      or callable_help(catalog.of_function(pk, topic))
  elseif type(topic) == "table" then
    local keys = util.map(util.sorted_keys(topic), text.printable)
    local size = ("a table with %s"):format(text.plural(rawlen(topic), "item"))
    return keys[1] and manual.wrap("", "a table with the fields " .. table.concat(keys, ", "))
      or size
  elseif type(topic) ~= "string" then
    return ("%s is a Lua %s."):format(tostring(topic), type(topic))
  end
  local parts = by_name(pk, topic)
  return parts[1] and table.concat(parts, "\n\n")
    or ("There is no help on %s%s"):format(
      text.quote(topic),
      spelling.suggestion(topic:match "[%w_]*$", help.topics(pk)) or "; help() lists what there is."
    )
end

return help
