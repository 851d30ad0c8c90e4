--- What Erlang's `fprof:analyse` writes: terms that give the options, the totals, and then each
--- process, followed by a paragraph for each of its functions.
---
---     {[Caller, ...], {Function, CNT, ACC, OWN}, [Callee, ...]}.

local module = ...
local pk = require "profkit"

---@param text string
---@return boolean
local function has_first_term(text)
  return pk.text.has_line(text, " *{%s*analysis_options%s*,", " *%[%s*{%s*totals%s*,")
end

---@type profkit.Parser
local fprof = { about = "what Erlang's `fprof:analyse` writes" }

function fprof.detect(head)
  return has_first_term(head) or head:find "^%%%% Analysis results:"
end

function fprof.parse(input)
  return require(module .. ".analysis")(input, has_first_term)
end

return fprof
