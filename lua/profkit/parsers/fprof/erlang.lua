--- The parts of Erlang's syntax for terms. No pattern here recurses, so depth costs no stack.

local lpeg = require "lpeg"

local C, Cs, P, R, S = lpeg.C, lpeg.Cs, lpeg.P, lpeg.R, lpeg.S

local erlang = { MAX_NESTING = 200 }

local white, digits = S " \t\r\n", R "09" ^ 1
local comment = "%" * (1 - P "\n") ^ 0

---@param mark string
local function quoted(mark)
  local plain = (1 - S("\\" .. mark)) ^ 0
  return mark * plain * ("\\" * P(1) * plain) ^ 0 * mark
end

erlang.space = white ^ 0 * (comment * white ^ 0) ^ 0
erlang.atom = R("az", "\128\255") * (R("az", "AZ", "09", "\128\255") + S "_@") ^ 0 + quoted "'"
erlang.string = quoted '"'
erlang.digits = digits
erlang.number = P "-" ^ -1 * digits * ("." * digits * (S "eE" * S "+-" ^ -1 * digits) ^ -1) ^ -1
---Passes quickly over a list that holds no other.
erlang.flat_list = "[" * ((1 - S "[]'\"%") ^ 1 + quoted "'" + erlang.string + comment) ^ 0 * "]"
erlang.full_stop = "." * #(white + "%" + -1)

-- stylua: ignore
local ESCAPES = {
  b = "\b", d = "\127", e = "\27", f = "\f", n = "\n", r = "\r", s = " ", t = "\t", v = "\v",
}

---@param base integer
local function character_in(base)
  return function(numeral)
    return utf8.char(tonumber(numeral, base))
  end
end

local hex, octal = R("09", "af", "AF"), R "07"
local escape = "\\"
  * (
    C(octal * octal ^ -2) / character_in(8)
    + "x" * ("{" * C(hex * hex ^ -5) * "}" + C(hex * hex)) / character_in(16)
    + "^" * C(1) / function(letter)
      return string.char(letter:byte() & 31)
    end
    + C(1) / function(letter)
      return ESCAPES[letter] or letter
    end
  )
local unescaped = Cs((escape / 1 + 1) ^ 0)

---The text of an atom or a string.
---@param literal string
---@return string
function erlang.text(literal)
  return literal:find "^['\"]" and unescaped:match(literal:sub(2, -2)) or literal
end

local to_next_mark = (
  (1 - S "{}[]'\"%$.") ^ 1
  + quoted "'"
  + erlang.string
  + comment
  + "$" * P "\\" ^ -1 * 1
  + (P "." - erlang.full_stop)
) ^ 0
local CLOSERS = { ["{"] = "}", ["["] = "]" }

---Finds the end of a term of any kind, and checks its brackets.
---@param text string
---@param at integer
---@return integer? position after its full stop, or of its fault; nil if the text ends first
---@return string? fault
function erlang.skip_term(text, at)
  local closers = {}
  while true do
    at = to_next_mark:match(text, at)
    local mark = text:sub(at, at)
    if CLOSERS[mark] and #closers == erlang.MAX_NESTING then
      return at, ("over the limit of %d nested terms"):format(erlang.MAX_NESTING)
    elseif CLOSERS[mark] then
      closers[#closers + 1] = CLOSERS[mark]
    elseif not mark:find "[]}.]" or (mark == "." and at == #text and #closers > 0) then
      return nil
    elseif mark ~= (closers[#closers] or ".") then
      return at, ('expected "%s", not "%s"'):format(closers[#closers] or ".", mark)
    elseif not table.remove(closers) then
      return at + 1
    end
    at = at + 1
  end
end

return erlang
