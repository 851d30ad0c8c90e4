--- Finds a file's format from its first bytes.

local registries = require "profkit.base.registry"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

local detect = {}

local HEAD_SIZE = 64 * 1024
---How much is searched for signs of other tools. Once a parser has matched, less is, to save time.
local SEARCH_SIZE, SEARCH_SIZE_IF_DETECTED = 8 * 1024, 320

---A command line in a header can be as long as the system allows.
local MAX_COMMAND, SHORT_LINE = 8 << 20, 1024

---These formats have no signature, so their parsers may match the files of other tools.
local HAS_NO_SIGNATURE = { folded = true, perf = true, pprof = true, pstats = true }

---@param parser profkit.Parser
---@param head string
---@return boolean
local function detects(parser, head)
  return parser.detect and parser.detect(head) and true or false
end

---@param head string
---@return string?
local function first_match(head)
  for name, parser in pairs(registries.parsers) do
    -- A mistake in one parser must not keep the others from their files.
    local matches, problem = util.attempt(detects, parser, head)
    if matches then
      return name
    end
    registries.problems.parsers[name] = problem
  end
end

---A header's command line may fill the head, and hide the signature below it. This gives the format
---that shows when long lines are shortened.
---@param input profkit.Input
---@param head string
---@return string?
local function match_past_long_lines(input, head)
  if #head < HEAD_SIZE or head:find("\0", 1, true) or not text.has_line(head, "cmd: ") then
    return nil
  end
  local lines, size = {}, 0
  for line in input:peek(MAX_COMMAND):gmatch "[^\n]+" do
    lines[#lines + 1] = line:sub(1, SHORT_LINE) .. "\n"
    size = size + #lines[#lines]
    if size >= HEAD_SIZE then
      break
    end
  end
  return first_match(table.concat(lines))
end

---The name of the parser for an input. Without one, it raises a message that says what the file is.
---@param input profkit.Input
---@return string
function detect.format(input)
  local head = input:peek(HEAD_SIZE)
  local format = first_match(head)
  if not format or HAS_NO_SIGNATURE[format] then
    format = match_past_long_lines(input, head) or format
  end
  if format and not HAS_NO_SIGNATURE[format] then
    return format
  end
  local top = head:sub(1, format and SEARCH_SIZE_IF_DETECTED or SEARCH_SIZE)
  local problem = require "profkit.read.unsupported"(top)
  if format and not problem then
    return format
  elseif #head < HEAD_SIZE and not head:find "%S" then
    input.is_empty, problem = not input:is_cut(), "the file is cut off at its start"
  elseif not problem and head:find "\r[^\r]" and not head:find "[\n\0]" then
    problem = "expected lines that end in LF or CRLF, not in CR alone"
  elseif not problem then
    local first = text.quote(head:match "%S[^\r\n]*" or head)
    local message =
      "not a profile in a known format (%s); it starts with %s. If it is one of them, name it with --parser"
    problem = message:format(registries.parsers, first)
  end
  error(input.name .. ": " .. problem, 0)
end

return detect
