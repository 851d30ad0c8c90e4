--- The objects that a user holds, and what can be called on each: what help explains and Tab completes.

local annotations = require "profkit.help.annotations"
local manual = require "profkit.help.manual"
local options = require "profkit.base.options"
local registries = require "profkit.base.registry"
local util = require "profkit.base.util"

---@class profkit.Class
---@field name string as in the source
---@field variable string what the manual calls such an object
---@field noun string
---@field section? string the heading in the manual that describes it
---@field everyday? string[] the methods to list, if the others are for authors of extensions

---@class profkit.Callable: profkit.Signature
---@field name string such as "p:focus"
---@field section? string the manual's text on it
---@field entry? table the filter or report
---@field options table<string, profkit.Option>

local catalog = {}

local RUNS_A_REPORT = util.set { "report", "rows", "write" }

---@type profkit.Class[]
-- stylua: ignore
catalog.CLASSES = {
  {
    name = "Profile", variable = "p", noun = "profile", section = "Profiles",
    everyday = {
      "as_stacks", "browse", "cycles", "functions", "line_costs", "report", "rows", "sizes", "stacks", "use", "write",
    },
  },
  {
    name = "Rows", variable = "rows", noun = "rows", section = "Rows",
    everyday = { "compute", "group_by", "limit", "render", "select", "sort", "sum", "where" },
  },
  { name = "Diff", variable = "d", noun = "comparison", section = "pk.diff" },
  { name = "Runs", variable = "runs", noun = "runs", section = "pk.runs" },
  {
    name = "Recorder", variable = "recorder", noun = "recorder",
    everyday = { "label", "pause", "profile", "reset", "resume", "span", "start", "stop" },
  },
  { name = "Builder", variable = "builder", noun = "builder" },
}

-- stylua: ignore
catalog.EVERYDAY_FUNCTIONS = { "check", "diff", "help", "load", "merge", "parse", "record", "recorder", "runs", "trend" }

---@param type_name any such as "profkit.Rows"
---@return profkit.Class?
function catalog.class_named(type_name)
  return util.filter(catalog.CLASSES, function(class)
    return type_name == "profkit." .. class.name
  end)[1]
end

---@param value any
---@return profkit.Class?
function catalog.class_of(value)
  local meta = debug.getmetatable(value)
  return meta and catalog.class_named(rawget(meta, "__name"))
end

---The options that a filter or report declares.
---@param entry table?
---@return table<string, profkit.Option>
function catalog.options_of(entry)
  local shown = {}
  for name, declared in pairs(entry and entry.options or {}) do
    local option = options.expand(declared)
    shown[name] = not option.hidden and option or nil
  end
  return shown
end

---The strings that a type such as `"wall"|"cpu"` allows.
---@param kind string
---@return string[]?
function catalog.choices_in(kind)
  local choices = {}
  for choice in kind:gmatch '"([^"]*)"' do
    table.insert(choices, choice)
  end
  return choices[1] and choices
end

---@param name string
---@param signature profkit.Signature
---@return profkit.Callable
local function from_signature(name, signature)
  local section, known = manual.section(name), {}
  if RUNS_A_REPORT[name:match ":(.*)"] and signature.parameters[1] then
    section = ("%s\n\n%s"):format(section or signature.about, manual.section "Reports" or "")
  end
  for _, option in ipairs(manual.options_in(section)) do
    known[option] = {}
  end
  for _, parameter in ipairs(signature.parameters) do
    local fields = parameter.name == "options" and annotations.fields_of(parameter.type) or {}
    for _, field in ipairs(fields) do
      local about = field.about ~= "" and field.about or nil
      known[field.name] = { about = about, choices = catalog.choices_in(field.type) }
    end
  end
  return util.merged(signature, { name = name, section = section, options = known })
end

---@param name string
---@param entry table a filter or a report
---@param argument string?
---@param returns string?
---@param section string?
---@return profkit.Callable
local function from_entry(name, entry, argument, returns, section)
  local known, parameters = catalog.options_of(entry), {}
  parameters[1] = argument and { name = argument, type = "", about = "" }
  parameters[#parameters + 1] = next(known) and { name = "options", type = "", about = "" }
  local about = entry.about or ""
  -- stylua: ignore
  return {
    name = name, about = about, parameters = parameters, returns = returns,
    section = section, entry = entry, options = known,
  }
end

---A report, as the method that runs it.
---@param name string
---@return profkit.Callable?
function catalog.report(name)
  local report = registries.reports[name]
  local of = catalog.options_of(report).of
  local returns = report and report.rows and "profkit.Rows"
  return report
    and from_entry("p:" .. name, report, of and of.argument, returns, manual.section(name))
end

---@param class profkit.Class
---@param name string
---@return profkit.Callable?
function catalog.method(class, name)
  local full_name, own = class.variable .. ":" .. name, annotations.methods_of(class.name)[name]
  local filter = (class.name == "Profile" or class.name == "Runs") and registries.filters[name]
  if own then
    return from_signature(full_name, own)
  elseif filter then
    local returns = "profkit." .. class.name
    return from_entry(full_name, filter, filter.argument, returns, manual.section("p:" .. name))
  end
  return class.name == "Profile" and catalog.report(name) or nil
end

---@param class profkit.Class
---@param is_everyday boolean? whether to leave out those for authors of extensions
---@return string[]
function catalog.method_names(class, is_everyday)
  local own = is_everyday and class.everyday or util.sorted_keys(annotations.methods_of(class.name))
  local has_filters = class.name == "Profile" or class.name == "Runs"
  local filters, reports =
    has_filters and registries.filters or nil, class.name == "Profile" and registries.reports or nil
  return util.sorted_keys(util.merged(util.set(own), filters, reports))
end

---Any function. A method that was taken from its object, as in `p.focus`, is a closure over its name.
---@param pk table the public interface
---@param fn function
---@return profkit.Callable
function catalog.of_function(pk, fn)
  for name, value in pairs(pk) do
    if value == fn then
      return from_signature("pk." .. name, annotations.of_function(fn))
    end
  end
  local info, upvalues = debug.getinfo(fn, "Su"), {}
  for i = 1, info.source:find(annotations.ROOT, 1, true) and info.nups or 0 do
    local name, value = debug.getupvalue(fn, i)
    upvalues[name] = value
  end
  local class = type(upvalues.class) == "table" and catalog.class_named(upvalues.class.__name)
  return type(upvalues.name) == "string"
      and catalog.method(class or catalog.CLASSES[1], upvalues.name)
    or from_signature("function", annotations.of_function(fn))
end

return catalog
