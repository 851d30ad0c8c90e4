--- RE2's regular expressions, without flags, word boundaries or Unicode classes.
--- An expression becomes an automaton that is in several states at once, so it never backtracks.

local lpeg = require "lpeg"

local C, Cc, Ct, P, R, S, V = lpeg.C, lpeg.Cc, lpeg.Ct, lpeg.P, lpeg.R, lpeg.S, lpeg.V

---One that reads a character, one that holds only at an end of the text, or a list to choose from.
---@class profkit.RegexpState
---@field accepts? fun(character: string): any
---@field anchor? "^"|"$"
---@field next? profkit.RegexpState
---@field [integer] profkit.RegexpState

---Builds the states of part of an expression in front of those that follow it.
---@alias profkit.RegexpPart fun(rest: profkit.RegexpState): profkit.RegexpState

local MAX_STATES = 20000
local MAX_CACHED = 10000

-- stylua: ignore
local CLASSES = {
  d = "%d", s = "[\t\n\f\r ]", w = "[%w_]", word = "[%w_]", alnum = "%w", alpha = "%a",
  ascii = "[\0-\127]", blank = "[\t ]", cntrl = "%c", digit = "%d", graph = "%g", lower = "%l",
  print = "[%g ]", punct = "%p", space = "%s", upper = "%u", xdigit = "%x",
}

local state_count = 0 -- in the expression being compiled

local function counted(state)
  state_count = state_count + 1
  assert(state_count <= MAX_STATES, "the expression is too large")
  return state
end

local function named_class(negation, name)
  local pattern = assert(CLASSES[name], "no such class")
  return function(character)
    return (character:find(pattern) ~= nil) == (negation == "")
  end
end

local function perl_class(letter)
  return named_class(letter:match "%u" or "", letter:lower())
end

local function range(first, last)
  local low, high = utf8.codepoint(first), utf8.codepoint(last or first)
  return function(character)
    local code = utf8.len(character) and utf8.codepoint(character) or 0xfffd
    return low <= code and code <= high
  end
end

local function union(negation, members)
  return function(character)
    for _, accepts in ipairs(members) do
      if accepts(character) then
        return negation == ""
      end
    end
    return negation ~= ""
  end
end

local function one_character(accepts)
  return function(rest)
    return counted { accepts = accepts, next = rest }
  end
end

local function anchor(sign)
  return function(rest)
    return counted { anchor = sign, next = rest }
  end
end

local function sequence(parts)
  return function(rest)
    counted(rest) -- so that repeating nothing has a limit too
    for i = #parts, 1, -1 do
      rest = parts[i](rest)
    end
    return rest
  end
end

local function choice(parts)
  return function(rest)
    local state = {}
    for i, part in ipairs(parts) do
      state[i] = part(rest)
    end
    return state
  end
end

local function repeated(part, least, most)
  return function(rest)
    local state = rest
    if most == math.huge then
      state = { rest }
      state[2] = part(state)
    else
      for _ = least + 1, most do
        state = { rest, part(state) }
      end
    end
    for _ = 1, least do
      state = part(state)
    end
    return state
  end
end

local function hex_character(digits)
  return utf8.char(tonumber(digits, 16))
end

local character, hex = C(P(1) * R "\128\191" ^ 0), R("09", "af", "AF")
local escaped = "\\"
  * (
    C(R(" /", ":@", "[`", "{~"))
    + C(S "afnrtv") / { a = "\a", f = "\f", n = "\n", r = "\r", t = "\t", v = "\v" }
    + "x" * (C(hex * hex) + "{" * C(hex ^ 1) * "}") / hex_character
  )
local escaped_class = "\\" * C(S "dswDSW") / perl_class
local bound = escaped + (character - "\\")
local member = "[:" * C(P "^" ^ -1) * C(R "az" ^ 1) * ":]" / named_class
  + escaped_class
  + bound * ("-" * (bound - "]")) ^ -1 / range
local class = "[" * C(P "^" ^ -1) * Ct(member * (member - "]") ^ 0) * "]" / union
  + "." * Cc("^", { range "\n" }) / union
  + escaped_class
  + (escaped + (character - S "\\()[|*+?")) / range
local quoted = "\\Q" * Ct(((character - "\\E") / range / one_character) ^ 0) * P "\\E" ^ -1
local number = R "09" ^ 1 / tonumber
local times = "*" * Cc(0, math.huge)
  + "+" * Cc(1, math.huge)
  + "?" * Cc(0, 1)
  + "{" * number * "," * (number + Cc(math.huge)) * "}"
  + "{"
    * (R "09" ^ 1 / function(digits)
      return tonumber(digits), tonumber(digits)
    end)
    * "}"
local group_name = "?:" + "?" * P "P" ^ -1 * "<" * (1 - P ">") ^ 1 * ">"

local grammar = P {
  Ct(V "sequence" * ("|" * V "sequence") ^ 0) / choice,
  sequence = Ct((V "atom" * (times * P "?" ^ -1 + Cc(1, 1)) / repeated) ^ 0) / sequence,
  atom = "(" * group_name ^ -1 * V(1) * ")"
    + (C(S "^$") + "\\A" * Cc "^" + "\\z" * Cc "$") / anchor
    + quoted / sequence
    + class / one_character,
} * -1

---Adds a state to a set, with all that it leads to without reading.
---@param set table<profkit.RegexpState, true>
---@param first profkit.RegexpState
---@param anchors table<string, true> those that hold here
local function enter(set, first, anchors)
  local pending = { first }
  while pending[1] do
    local state = table.remove(pending)
    if not set[state] then
      set[state] = true
      table.move(state, 1, #state, #pending + 1, pending)
      if anchors[state.anchor] then
        table.insert(pending, state.next)
      end
    end
  end
end

local NO_ANCHOR, AT_START = {}, { ["^"] = true }

---Gives a function that says whether the whole of a text matches, or nil for an expression that
---is malformed, too large, or uses syntax that is not known here.
---@param expression string
---@return (fun(text: string): boolean)?
return function(expression)
  local final = {}
  local is_understood, start = pcall(function()
    state_count = 0
    return grammar:match(expression)(final)
  end)
  if start == "not enough memory" then
    error(start, 0)
  elseif not is_understood then
    return nil
  end
  -- Names share their beginnings, so the set after each beginning is kept, in a tree.
  local root, cached = {}, MAX_CACHED
  return function(text)
    if cached >= MAX_CACHED then
      root, cached = { set = {} }, 0
      enter(root.set, start, AT_START)
    end
    local node = root
    for read in text:gmatch ".[\128-\191]*" do
      if not node[read] then
        local set = {}
        for state in pairs(node.set) do
          if state.accepts and state.accepts(read) then
            enter(set, state.next, NO_ANCHOR)
          end
        end
        node[read], cached = { set = set }, cached + 1
      end
      node = node[read]
      if not next(node.set) then
        return false
      end
    end
    local last = {}
    for state in pairs(node.set) do
      enter(last, state, { ["$"] = true, ["^"] = text == "" or nil })
    end
    return last[final] == true
  end
end
