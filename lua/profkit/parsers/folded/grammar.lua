--- The lines of a folded file.

local lpeg = require "lpeg"

local C, P, R, S = lpeg.C, lpeg.P, lpeg.R, lpeg.S

local blank, digits = S " \t", R "09" ^ 1
local number = S "+-" ^ -1
  * (digits * ("." * digits ^ -1) ^ -1 + "." * digits)
  * (S "eE" * S "+-" ^ -1 * digits) ^ -1
local cost = blank * (number / tonumber) * blank ^ 0 * -1

---A root frame may start with # too, as Ruby's `#<Class:Foo>` does.
local comment = P "#" * (-1 + blank + S "#!" + (1 - S ";<") ^ 0 * -1)
local prompt = P "$ " + "> " + "PS " * R "AZ" * ":"
local stack_line = -(comment + prompt) * C(((1 - blank) ^ 1 + (blank - cost)) ^ 0) * cost
local frame_list = lpeg.Ct((C((1 - P ";") ^ 1) + ";") ^ 0)

local grammar = {}

---@param line string
---@return boolean
function grammar.is_comment(line)
  return comment:match(line) ~= nil
end

---The stack and the cost of a line that has them.
---@param line string
---@return string? stack
---@return number cost
function grammar.split(line)
  return stack_line:match(line)
end

---@param stack string
---@return string[]
function grammar.frames(stack)
  return frame_list:match(stack)
end

---Whether a text has a separator of frames. In prose, a space follows a semicolon.
---@param text string
---@return boolean
function grammar.is_nested(text)
  return text:find ";[^%s;]" ~= nil
end

return grammar
