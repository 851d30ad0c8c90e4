--- Reads from a line of source what the functions that begin on it are called.

local lpeg = require "lpeg"
local system = require "profkit.base.system"
local util = require "profkit.base.util"

---@class profkit.Declaration
---@field name? string none if it is anonymous
---@field passed_to? string for an anonymous one, the call that it is an argument of: `it("adds")`
---@field column integer
---@field parameters string each followed by a comma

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

local KEYWORDS = util.set {
  "and",
  "or",
  "not",
  "return",
  "if",
  "elseif",
  "while",
  "until",
  "in",
  "do",
  "then",
  "else",
}
local MAX_LINES_BACK, MAX_TITLE = 5, 40

---The call that an expression is an argument of, with its first argument if that is a string.
---@param code string before the expression
---@param text string the same, with its strings and comments
---@return string?
local function enclosing_call(code, text)
  local flat = code
    :gsub("%b()", function(group)
      return "<" .. (" "):rep(#group - 2) .. ">"
    end)
    :gsub("%b{}", blank)
  local open = flat:find "[(,]%s*$" and flat:match "()%([^({]*$"
  if
    not open
    or flat:find("%f[%w_]function%f[^%w_]", open) and not flat:find("%f[%w_]end%s*,", open)
  then
    return nil
  end
  local callee = flat:sub(1, open - 1):match "([%a_][%w_.:]*)%s*$"
  if not callee or KEYWORDS[callee] then
    return nil
  end
  local _, title = text:match("^%s*([\"'])(.-)%1%s*,", open + 1)
  if title and #title > MAX_TITLE then
    title = title:sub(1, MAX_TITLE + 1):gsub("[^\128-\191][\128-\191]*$", "") .. "..."
  end
  return ("%s(%s)"):format(callee, title and '"' .. title .. '"' or "")
end

---@param lines string[]
---@param number integer
---@return profkit.Declaration[]
local function declared_on(lines, number)
  local line, text_above, code_above = lines[number] or "", "", ""
  for above = math.max(number - MAX_LINES_BACK, 1), number - 1 do
    local short = lines[above] and #lines[above] <= MAX_DISTANCE and lines[above] or "?"
    text_above = text_above .. short .. " "
    code_above = code_above .. without_strings_or_comments:match(short) .. " "
  end
  local code, found = without_strings_or_comments:match(line), {}
  for column, after in code:gmatch "()%f[%w_]function%f[^%w_]()" do
    local name, list = code:sub(after, after + MAX_DISTANCE):match "^([%w_.:%s]*)%(?([^)]*)"
    local parameters, from =
      { name:find ":" and "self," or nil }, math.max(column - MAX_DISTANCE, 1)
    for parameter in list:gmatch "[%w_]+" do
      parameters[#parameters + 1] = parameter .. ","
    end
    local code_before, text_before = code:sub(from, column - 1), line:sub(from, column - 1)
    found[#found + 1] = {
      name = name:find "%S" and name:gsub("%s", "") or target(code_before, text_before),
      passed_to = from == 1
          and enclosing_call(code_above .. code_before, text_above .. text_before)
        or enclosing_call(code_before, text_before),
      column = column,
      parameters = table.concat(parameters),
    }
  end
  return found
end

---Gives a function that says what begins on a line of a chunk, which is a file or was its own name.
---It finds nothing if the text is not to be had.
---@param source string as in debug.getinfo
---@param context profkit.RecordingContext
---@return fun(line: integer): profkit.Declaration[]
return function(source, context)
  local directory, text = context.directory, not source:find "^[@=]" and source
  if context.code and source == "=" .. context.source then
    text = context.code --[[@as string]]
  end
  local path = source:match "^@(/.*)" or source:find "^@" and directory .. "/" .. source:sub(2)
  if path and system.inspect(path) == "file" then
    local file <close> = io.open(path, "rb")
    text = file and file:read "a" --[[@as string]]
  end
  local lines = {}
  for line in (text and not text:find "^\27" and text or ""):gmatch "([^\r\n]*)\r?\n?" do
    lines[#lines + 1] = line
  end
  return util.memo(function(number)
    return declared_on(lines, number)
  end)
end
