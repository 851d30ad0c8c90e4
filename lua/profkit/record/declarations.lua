--- Reads from a line of source what the functions that begin on it are called.

local lpeg = require "lpeg"
local system = require "profkit.base.system"

---@class profkit.Declaration
---@field name? string none if it is anonymous
---@field column integer
---@field parameters string each followed by a comma

local declarations = {}

local P = lpeg.P

local function quoted(mark)
  return P(mark) * ("\\" * P(1) + (1 - P(mark))) ^ 0 * mark
end

local function blank(text)
  return (" "):rep(#text)
end

local bracketed = "[[" * (1 - P "]]") ^ 0 * "]]"
local ignored = quoted '"' + quoted "'" + P "--" ^ -1 * bracketed + "--" * P(1) ^ 0
local without_strings_or_comments = lpeg.Cs((ignored / blank + 1) ^ 0)

local MAX_DISTANCE = 200 -- how far to look on either side of the keyword, as a minified line is long

---What an expression is assigned to, given the code and the text before it.
---@param code string
---@param text string
---@return string?
local function target(code, text)
  if code:find "^[%w_.%s]+,[%w_.,%s]+=%s*$" then -- one of several
    return nil
  end
  local owner, key = text:match "([%w_.]*)%[%s*[\"']([^\"']+)[\"']%s*%]%s*=%s*$"
  return key and (owner == "" and key or owner .. "." .. key)
    or code:match "([%a_][%w_.]*)%s*<%s*const%s*>%s*=%s*$"
    or code:match "([%a_][%w_.]*)%s*=%s*$"
end

---@param line string
---@return profkit.Declaration[]
function declarations.on(line)
  local code, found = without_strings_or_comments:match(line), {}
  for column, after in code:gmatch "()%f[%w_]function%f[^%w_]()" do
    local name, list = code:sub(after, after + MAX_DISTANCE):match "^([%w_.:%s]*)%(?([^)]*)"
    local parameters, from =
      { name:find ":" and "self," or nil }, math.max(column - MAX_DISTANCE, 1)
    for parameter in list:gmatch "[%w_]+" do
      parameters[#parameters + 1] = parameter .. ","
    end
    found[#found + 1] = {
      name = name:find "%S" and name:gsub("%s", "")
        or target(code:sub(from, column - 1), line:sub(from, column - 1)),
      column = column,
      parameters = table.concat(parameters),
    }
  end
  return found
end

---The lines of a chunk, which is a file or was its own name; none if its text is not to be had.
---@param source string as in debug.getinfo
---@param directory string where relative paths start
---@return string[]
function declarations.lines(source, directory)
  local text = not source:find "^[@=]" and source
  local path = source:match "^@(/.*)" or source:find "^@" and directory .. "/" .. source:sub(2)
  if path and system.inspect(path) == "file" then
    local file <close> = io.open(path, "rb")
    text = file and file:read "a" --[[@as string]]
  end
  local lines = {}
  for line in (text and not text:find "^\27" and text or ""):gmatch "([^\r\n]*)\r?\n?" do
    lines[#lines + 1] = line
  end
  return lines
end

return declarations
