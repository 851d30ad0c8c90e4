--- Folded stacks: `main;parse;lex 12` on each line, root first, as flamegraph.pl reads them.

local module = ...
local grammar = require(module .. ".grammar")
local pk = require "profkit"

local EXPECTED = "a stack, a space and a cost"
local HEAD_SIZE, MAX_SEARCHES = 64 * 1024, 40

---What the costs are in each of Austin's modes.
local AUSTIN_METRICS = {
  wall = { name = "time", unit = "us" },
  cpu = { name = "cpu", unit = "us" },
  memory = { name = "bytes", unit = "bytes" },
}

---The costs are counts of samples, unless Austin's header says otherwise.
---@param head string
---@return profkit.Metric
local function metric_of(head)
  local austin = pk.text.has_line(head, "# austin: ")
    and AUSTIN_METRICS[head:match "\n# mode: (%a+)"]
  if not austin then
    return { name = "samples", kind = "sampled", period = 1 }
  end
  local interval = austin.unit == "us" and tonumber(head:match "\n# interval: ([1-9]%d*)")
  return { name = austin.name, unit = austin.unit, kind = "sampled", period = interval or nil }
end

---Whether a stack is the start of a longer one, which shows that all of it is names.
---@param stack string
---@param head string
---@return boolean
local function has_callees(stack, head)
  return head:find(stack .. ";", 1, true) ~= nil
end

---Whether every stack has two costs, as from difffolded.pl.
---@param head string
---@return boolean
local function has_two_costs(head)
  local count = 0
  for line, newline in head:gmatch "([^\r\n]+)([\r\n]?)" do
    local stack = grammar.split(line)
    if stack and (newline ~= "" or (count == 0 and #head < HEAD_SIZE)) then -- a whole line
      count = count + 1
      if not grammar.split(stack) or (count <= MAX_SEARCHES and has_callees(stack, head)) then
        return false
      end
    end
  end
  return count > 0
end

---Warns of a first line such as `Listening on port 8080`, which cannot be told from a stack.
---@param input profkit.Input
---@param builder profkit.Builder
---@param head string
local function warn_of_message(input, builder, head)
  local line, number = input:peek_line()
  local stack = grammar.split(line or "") or ""
  local is_sentence = (stack:find " %S+ " or stack:find ":$") and not stack:find "[;(<[]"
  if is_sentence and grammar.is_nested(head) and not has_callees(stack, head) then
    local message = "%s:%d: read as a stack, though it may be a message: %s"
    builder:warn(message:format(input.name, number, pk.text.quote(line)))
  end
end

---@param input profkit.Input
---@param builder profkit.Builder
---@param other fun(line: string)
local function read_one_cost(input, builder, other)
  input:scan_joined(builder, {
    comment = "#",
    other = function(line)
      local stack, cost = grammar.split(line)
      if stack then
        builder:stack(grammar.frames(stack), cost)
      else
        other(line)
      end
    end,
  })
end

---@param input profkit.Input
---@param builder profkit.Builder
---@param other fun(line: string)
local function read_two_costs(input, builder, other)
  builder:metric { name = "before", kind = "sampled", period = 1 }
  local message = "%s: each stack has two costs, as from difffolded.pl: the metric 'samples' is "
    .. "the second, and 'before' the first"
  builder:warn(message:format(input.name))
  for line in input:lines() do
    local rest, after = grammar.split(line)
    local stack, before = grammar.split(rest or "")
    if stack then
      builder:stack(grammar.frames(stack), { after, before })
    elseif rest and not input:is_unterminated() then
      input:reject(line, "a stack and two costs", builder)
    elseif line:find "%S" then
      other(line)
    end
  end
end

---@type profkit.Parser
local folded = {
  about = "folded stacks, as from stackcollapse, py-spy or async-profiler",
  detect = require(module .. ".detect"),
}

function folded.parse(input)
  local builder <close> = input:builder { metrics = { metric_of(input:peek(HEAD_SIZE)) } }
  local function read_comment(line)
    local note = line:match "^# profkit: (.*)"
    if note then
      builder:note(note)
    end
    return grammar.is_comment(line)
  end
  local above = input:skip_text_above(builder, grammar.split, read_comment)
  if above and not input:peek_line() then
    return nil, ("expected %s, not %s"):format(EXPECTED, pk.text.quote(above))
  end
  local head = input:peek(HEAD_SIZE)
  warn_of_message(input, builder, head)

  -- A tool's messages may be among its stacks, but a damaged stack would lose a cost.
  local skipped, first = 0, nil
  local read = has_two_costs(head) and read_two_costs or read_one_cost
  read(input, builder, function(line)
    if grammar.is_comment(line) then
      return
    elseif grammar.is_nested(line) or input:is_unterminated() then
      return input:reject(line, EXPECTED, builder)
    end
    skipped = skipped + 1
    first = first or input:locate(("expected %s, not %s"):format(EXPECTED, pk.text.quote(line)))
  end)
  if skipped > input:position() / 2 then
    return nil, first
  elseif first then
    builder:warn(("%s; skipped %s in all"):format(first, pk.text.plural(skipped, "such line")))
  end
  return builder:finish()
end

return folded
