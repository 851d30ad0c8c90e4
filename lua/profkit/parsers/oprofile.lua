--- What `opreport --symbols` prints: lines that say what was counted, a line of column titles,
--- and a row for each symbol. `--details` indents a row for each address under its symbol's.
--- `--callgraph` puts each symbol between rules, with callers indented above and callees below.

---@type profkit.Parser
local oprofile = { about = "what OProfile's `opreport -l` and `opreport -c` print" }

function oprofile.detect(head)
  head = "\n" .. head
  return head:find "\nsamples +%% "
    or head:find "\nsamples +cum%. samples "
    or head:find "\nvma +samples "
    or head:find "\nCounted %S+ events %("
    or head:find "\nProfiling through timer interrupt"
end

function oprofile.parse(input)
  return require "profkit.parsers.oprofile.report"(input)
end

return oprofile
