--- Folded stacks: `main;parse;lex 12` on each line, root first, as flamegraph.pl reads them.

local lpeg = require "lpeg"
local pk = require "profkit"

local P, R, S = lpeg.P, lpeg.R, lpeg.S

local blank, digits = S " \t", R "09" ^ 1
local number = S "+-" ^ -1
  * (digits * ("." * digits ^ -1) ^ -1 + "." * digits)
  * (S "eE" * S "+-" ^ -1 * digits) ^ -1
local ending = blank * lpeg.C(number) * blank ^ 0 * -1
local stack_line = lpeg.C((1 - ending) ^ 0) * ending

---A root frame may start with # too, as Ruby's `#<Class:Foo>` does.
local comment = P "#" * (-1 + blank + S "#!" + (1 - S ";<") ^ 0 * -1)
local prompt = P "$ " + "> " + "PS " * R "AZ" * ":"

---@param line string
---@return boolean
local function is_stack(line)
  return stack_line:match(line) ~= nil and not comment:match(line) and not prompt:match(line)
end

---@type profkit.Parser
local folded = { about = "folded stacks, as from stackcollapse, py-spy or async-profiler" }

---There is no header, so most lines from the first stack on must be stacks.
function folded.detect(head)
  local before, stacks, others = 0, 0, 0
  for line, newline in head:gmatch "([^\r\n]+)([\r\n]?)" do
    if is_stack(line) or (newline == "" and #line > 4096 and line:find ";") then
      stacks, before = stacks + 1, line:find ";" and 0 or before
    elseif line:find "%S" and not comment:match(line) then
      before, others = before + (stacks == 0 and 1 or 0), others + (stacks > 0 and 1 or 0)
    end
    if stacks + others > 20 then
      break
    end
  end
  return stacks > 0 and stacks >= others and stacks >= before
end

function folded.parse(input)
  local builder <close> =
    pk.builder { metrics = { { name = "samples", kind = "sampled", period = 1 } } }
  local chatter
  input:skip_to(function(line)
    chatter = chatter
      or (line:find "%S" and not is_stack(line) and not comment:match(line) and line)
    return is_stack(line)
  end)
  if chatter and not input:peek_line() then
    return nil, "expected a stack, a space and a cost, not " .. pk.text.quote(chatter)
  elseif chatter then
    builder:warn(
      input:locate("skipped the text above the first stack, from " .. pk.text.quote(chatter))
    )
  end
  input:scan_joined(builder, {
    comment = "#",
    other = function(line)
      if is_stack(line) then
        local stack, cost = stack_line:match(line)
        builder:stack(
          lpeg.Ct((lpeg.C((1 - P ";") ^ 1) + ";") ^ 0):match(stack),
          tonumber(cost) --[[@as number]]
        )
      elseif not comment:match(line) then
        input:reject(line, "a stack, a space and a cost", builder)
      end
    end,
  })
  return builder:finish()
end

return folded
