--- What the first bytes of a file say of the JSON in it.

local core = require "profkit.core"
local lpeg = require "lpeg"
local util = require "profkit.base.util"

local P, R, S = lpeg.P, lpeg.R, lpeg.S

local head = {}

local MAX_DEPTH, MAX_ELEMENTS = 6, 16

-- Strict enough to pass over `[1] 4242` and `[INFO] ready`.
local space = S " \t\r\n" ^ 0
local scalars = ((R "09" + S "-+.eE") ^ 1 + "true" + "false" + "null")
  * space
  * ("," + "]" * space * -1)
local opening = "{" * space * S '"}' + "[" * space * (S '{["]' + "," * space * "{" + scalars)
local start = (-(S " \t" ^ 0 * opening) * (1 - P "\n") ^ 0 * "\n") ^ 0
  * S " \t" ^ 0
  * lpeg.Cp()
  * opening

---Where the document starts: at the first line that opens an object or an array.
---@param bytes string
---@return integer?
function head.start(bytes)
  return start:match(bytes)
end

---@param scanner profkit.core.Json
---@param path string
---@param found table<string, string|true>
local function walk(scanner, path, found)
  local first = scanner:peek()
  if first ~= "{" and first ~= "[" then
    found[path] = found[path] or scanner:take()
    return
  end
  found[path] = true
  local depth, count = scanner:enter(first == "{"), 0
  while depth <= MAX_DEPTH and count < MAX_ELEMENTS do
    local key = scanner:step(depth)
    if not key then
      break
    elseif key == "" then
      count = count + 1
      walk(scanner, path .. "[]", found)
    else
      walk(scanner, (depth > 1 and path .. "." or "") .. key:sub(2, -2):sub(1, 64), found)
    end
  end
end

local last_bytes, last_found

---The paths that occur in the JSON at the start of a file, such as `nodes[].id`: for each, the text
---of its first value, or true for an object or array. With no JSON there, it is empty.
---@param bytes string
---@return table<string, string|true>
function head.paths(bytes)
  if bytes ~= last_bytes then -- every parser asks about the same bytes
    local found, at = {}, head.start(bytes)
    if at then
      local stream <close> = core.input(bytes:sub(at))
      local scanner <close> = core.json(stream, 0)
      util.attempt(walk, scanner, "", found) -- too much nesting only ends the walk
    end
    last_bytes, last_found = bytes, found
  end
  return last_found
end

return head
