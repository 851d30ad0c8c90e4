--- What `opreport --symbols` prints: lines that say what was counted, a line of column titles,
--- and a row for each symbol. `--details` indents a row for each address under its symbol's.
--- `--callgraph` puts each symbol between rules, with callers indented above and callees below.

local module = ...
local pk = require "profkit"

---@type profkit.Parser
local oprofile = { about = "what OProfile's `opreport -l` and `opreport -c` print" }

function oprofile.detect(head)
  return pk.text.has_line(
    head,
    "samples +[%%c][^\n]* symbol name",
    "vma +samples [^\n]* symbol name",
    "Counted %S+ events %(",
    "Profiling through timer interrupt"
  )
end

function oprofile.parse(input)
  return require(module .. ".report")(input)
end

return oprofile
