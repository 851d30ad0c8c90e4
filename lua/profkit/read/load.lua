--- Reads a profile: opens the input, finds its parser, and turns every failure into a message.

local Input = require "profkit.read.input"
local Profile = require "profkit.model.profile"
local declared = require "profkit.base.options"
local demangle = require "profkit.read.symbols.demangle"
local detect = require "profkit.read.detect"
local outputs = require "profkit.base.outputs"
local registries = require "profkit.base.registry"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---@class profkit.LoadOptions
---@field parser? string the format; otherwise found from the content
---@field metric? string the one to show, by a part of its name
---@field needs? profkit.Needs the details to keep, such as { "time" }; by default everything
---@field progress? profkit.Progress called now and then with the bytes read, and the size if it is known
---@field name? string what messages call the input
---@field symbols? string for formats that are read with their binaries: a directory to look in first
---@field no_debug_info? boolean for formats that are read with their binaries: use only symbol tables

local load = {}

local OPTIONS =
  util.set { "parser", "metric", "needs", "progress", "name", "symbols", "no_debug_info" }

---@param name string
---@param message string
---@return string
local function with_name(name, message)
  return message:sub(1, #name + 1) == name .. ":" and message or name .. ": " .. message
end

---A result alone, so that `assert` passes on just that; or nil and a message that names the file.
---@generic T
---@param name string
---@param result T?
---@param problem string?
---@return T?
---@return string?
local function result_or_message(name, result, problem)
  if result then
    return result
  end
  return nil, with_name(name, problem --[[@as string]])
end

---@param path string|file*
---@param options profkit.LoadOptions?
---@return profkit.Input? input
---@return string? message
local function open(path, options)
  options = declared.table("load", options)
  local fields = { name = options.name, progress = options.progress }
  local source = path == "-" and io.stdin or path
  if type(source) == "string" then
    local file, problem = io.open(source, "rb")
    if not file then
      return nil, problem
    end
    fields.name, fields.file, fields.size = fields.name or source, file, file:seek "end"
    fields.path = source
    file:seek "set"
    source = file
  elseif io.type(source) ~= "file" then
    util.raise("expected a file's name or an open file, not %s", text.quote(path))
  end
  fields.name = fields.name or (source == io.stdin and "(standard input)" or "(file)")
  local input, problem = util.attempt(Input.new, source, fields)
  if not input and fields.file then
    fields.file:close()
  end
  return result_or_message(fields.name, input, problem)
end

---Opens a file, "-" for standard input, or an open file, as parsers get it. Keep the result in a
---`<close>` variable.
---@param path string|file*
---@param options profkit.LoadOptions?
---@return profkit.Input? input
---@return string? message
function load.open(path, options)
  outputs.check(path)
  return open(path, options)
end

---Marks a file that stops short, unless its parser has.
---@param profile profkit.Profile
---@param input profkit.Input
---@return profkit.Profile
local function mark_if_cut(profile, input)
  if input:is_cut() then
    local message = ": the file is cut off; only its whole records were read"
    return profile:_with_cut(input.name .. message)
  elseif profile.cut or input.may_lack_newline or not input:is_unterminated() then
    return profile
  end
  local message = input:locate "the file may be cut off: its last line has no newline"
  return profile:_with_cut(message, "maybe")
end

---@param input profkit.Input
---@param options profkit.LoadOptions
---@return profkit.Profile
local function parse(input, options)
  local format = options.parser
  if not format then
    format = detect.format(input)
    input.detected_as = format
  end
  local parser = registries.get("parsers", format)
  if options.needs and type(options.needs) ~= "table" then
    util.raise('needs is a list, such as { "time" }, not %s', text.quote(options.needs))
  end
  input.needs = options.needs
  input.is_empty = input:peek(1) == "" and not input:is_cut()
  local profile, problem = parser.parse(input, options)
  if not Profile.is_profile(profile) then
    problem = problem or ("the parser %s did not return a profile"):format(format)
    error(with_name(input.name, tostring(problem)), 0)
  end
  profile =
    demangle(profile):_with { format = format, source = input.name, sources = { input.name } }
  local warning = declared.unknown("loading", util.merged(OPTIONS, parser.options), options)
  return mark_if_cut(warning and profile:with_warning(warning) or profile, input)
end

---@param opened profkit.Input
---@param options profkit.LoadOptions
---@return profkit.Profile? profile
---@return string? message
---@return "empty"? cause
local function read(opened, options)
  local input <close> = opened
  local profile, problem = util.attempt(parse, input, options)
  if not profile and input.is_empty then
    return nil, input.name .. ": the file is empty", "empty"
  elseif not profile and input.has_no_samples then
    return nil, with_name(input.name, problem), "empty"
  elseif not profile then
    problem = input.failure or problem
    local is_located = problem:sub(1, #input.name + 1) == input.name .. ":"
      or select(2, input:position()) == 0
    return nil, is_located and with_name(input.name, problem) or input:locate(problem)
  elseif options.metric then
    profile, problem = util.attempt(profile.use, profile, options.metric)
  end
  return result_or_message(input.name, profile, problem)
end

---@param path string|file*
---@param options profkit.LoadOptions?
---@param is_from_record boolean
---@return profkit.Profile? profile
---@return string? message
---@return "empty"? cause
local function read_file(path, options, is_from_record)
  local input, problem = open(path, options)
  if not input then
    return nil, problem
  end
  input.is_from_record = is_from_record
  local profile, failure, cause = read(input, options or {})
  if not profile then
    return nil, failure, cause
  end
  outputs.check(path, profile.format)
  return profile
end

---Reads a profile from a file, "-" for standard input, or an open file.
---@param path string|file*
---@param options profkit.LoadOptions?
---@return profkit.Profile? profile
---@return string? message
---@return "empty"? cause
function load.file(path, options)
  return read_file(path, options, false)
end

---Reads a file that a profiler left for `profkit record`.
---@param path string
---@param options profkit.LoadOptions
---@return profkit.Profile? profile
---@return string? message
---@return "empty"? cause
function load.recording(path, options)
  return read_file(path, options, true)
end

---Reads a profile from a string.
---@param content string
---@param options profkit.LoadOptions?
---@return profkit.Profile? profile
---@return string? message
function load.text(content, options)
  if type(content) ~= "string" then
    util.raise("expected the text of a profile, not %s", text.quote(content))
  end
  options = declared.table("parse", options)
  local name = options.name or "(text)"
  local input, problem =
    util.attempt(Input.new, content, { name = name, size = #content, progress = options.progress })
  if not input then
    return nil, with_name(name, problem)
  end
  return read(input, options)
end

return load
