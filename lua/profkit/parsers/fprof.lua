--- What Erlang's `fprof:analyse` writes: terms that give the options, the totals, and then each
--- process, followed by a paragraph for each of its functions.
---
---     {[Caller, ...], {Function, CNT, ACC, OWN}, [Callee, ...]}.

local FIRST_TERMS = { "{%s*analysis_options%s*,", "%[%s*{%s*totals%s*," }

---@param text string
---@param anchor string
---@return boolean
local function has_first_term(text, anchor)
  return (text:find(anchor .. FIRST_TERMS[1]) or text:find(anchor .. FIRST_TERMS[2])) ~= nil
end

---@type profkit.Parser
local fprof = { about = "what Erlang's `fprof:analyse` writes" }

function fprof.detect(head)
  return has_first_term("\n" .. head, "\n *") or head:find "^%%%% Analysis results:"
end

function fprof.parse(input)
  input:skip_to(function(line)
    return has_first_term(line, "^ *")
  end)
  return require "profkit.parsers.fprof.analysis"(input)
end

return fprof
