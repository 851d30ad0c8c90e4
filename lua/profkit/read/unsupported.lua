--- Formats that profkit recognises but does not read, each with the way to something that it does.

local json = require "profkit.read.scanners.json.head"
local text = require "profkit.base.text"

---A file is of the format if any one of its signs is there.
---@class profkit.UnsupportedFormat
---@field name string
---@field advice string
---@field starts? string[] Lua patterns for the start of the file
---@field lines? string[] Lua patterns for the start of a line near the top
---@field paths? string[] paths in JSON, as `pk.json.paths` gives them

local BY_SPEEDSCOPE = "open it in speedscope, and read the file that Export saves"
local BY_NODE = "record again with: node --cpu-prof"

-- stylua: ignore
---@type profkit.UnsupportedFormat[]
local FORMATS = {
  { name = "a profile in one of pprof's legacy formats",
    lines = { "heap profile: *%d+:", "%w+ profile: total %d", "%-%-%- threadz %d", "%-%-%- heapz %d",
      "%-%-%- contentionz %d", "%-%-%- contention:", "%-%-%- mutex:", "%-%-%- symbol\r?\n" },
    advice = "convert it with: pprof -proto PROGRAM FILE > profile.pb.gz" },
  { name = "a report from pprof", lines = { " +flat +flat%% +sum%%", "%-+%+%-+\r?\n +%d", "PeriodType: " },
    advice = "read the profile that it was made from" },
  { name = "a Go execution trace", starts = { "go 1%.%d+ trace\0" },
    advice = "take a profile from it with: go tool trace -pprof=sched FILE > profile.pb.gz" },
  { name = "a report from perf",
    lines = { "# Samples: [^\n]* of events? ", "# +Overhead  ", "# +Children +Self ", " Percent%s+|",
      " Performance counter stats for " },
    advice = "record with perf record -g, and read the output of: perf script" },
  { name = "a report from callgrind_annotate", lines = { "Profile data file '" },
    advice = "read the callgrind.out file that it was made from" },
  { name = "the output of Valgrind's DHAT", paths = { "dhatFileVersion" },
    advice = "open it in Valgrind's dh_view.html, or record again with: valgrind --tool=massif" },
  { name = "a report from LuaJIT's -jp", starts = { "%s*%d+%%  %S[^\n]*\n ?%d+%%  %S", "%s*%d+%%  %S[^\n]*%s*$",
      "%s*%d+%%  %S[^\n]*\n  [<-][->] +%d+%%  " },
    advice = "record folded stacks with: luajit -jp=G,app.folded" },
  { name = "V8's tick log (node --prof), or a report of it",
    starts = { '{%s*"code": ?%[.-"type": ?"SHARED_LIB"' },
    lines = { "v8%-version,%d", 'shared%-library,"?/', "Statistical profiling result from " },
    advice = BY_NODE },
  { name = "a Safari timeline", paths = { "recording.displayName" }, advice = BY_SPEEDSCOPE },
  { name = "a memray capture", starts = { "memray\0", "\4\34M\24.-memray\0" },
    advice = "from memray 1.20, convert it with: memray transform speedscope FILE; before that, print it as "
      .. "folded stacks in Python: for r in memray.FileReader(FILE).get_high_watermark_allocation_records(): "
      .. "print(';'.join(f[0] for f in r.stack_trace()[::-1]), r.size)" },
  { name = "Austin's binary output", starts = { "MOJ[\1-\31]" },
    advice = "convert it with austin-python's: mojo2austin FILE app.austin" },
  { name = "Austin's output with three costs to a stack", lines = { "# mode: full%s" },
    advice = "record again without --full" },
  { name = "a tracemalloc snapshot", starts = { "\x80[\2-\5].-tracemalloc.?.?.?Snapshot" },
    advice = "print it as folded stacks in Python: for s in tracemalloc.Snapshot.load(FILE)"
      .. ".statistics('traceback'): print(';'.join(map(str, s.traceback)), s.size)" },
  { name = "a report from Python's pstats", lines = { " +ncalls +tottime +percall " },
    advice = "save the profile itself with: python -m cProfile -o app.pstats app.py" },
  { name = "a pyinstrument session or report", paths = { "frame_records", "root_frame" },
    advice = "record with: pyinstrument -r speedscope; for a saved session, add --load FILE" },
  { name = "a stackprof dump", starts = { "\4\8{.:\12version" }, paths = { "missed_samples" },
    advice = "convert it with: stackprof --stackcollapse FILE (if recorded with raw: true) or --callgrind" },
  { name = "a Java thread dump", lines = { "Full thread dump " },
    advice = "convert it with: stackcollapse-jstack.pl FILE" },
  { name = "a .NET trace", starts = { "Nettrace" },
    advice = "convert it with: dotnet-trace convert --format Speedscope FILE" },
  { name = "an Xdebug function trace", lines = { "TRACE START %[" },
    advice = "record again with: php -d xdebug.mode=profile" },
  { name = "a GHC profile", lines = { "COST CENTRE +MODULE " }, paths = { "rts_arguments" },
    advice = "record with +RTS -pj, " .. BY_SPEEDSCOPE },
  { name = "a deep copy from Instruments", lines = { "[%w \t()#%%]*\tSymbol Name" },
    advice = BY_SPEEDSCOPE },
  { name = "an export from Instruments", lines = { "<trace%-query%-result" },
    advice = "convert it with: inferno-collapse-xctrace FILE" },
  { name = "a call tree from Visual Studio", starts = { "Level,Function Name," },
    advice = "convert it with: inferno-collapse-vsprof FILE" },
  { name = "a call tree from VTune", lines = { '"?Function Stack"?,' },
    advice = "convert it with: inferno-collapse-vtune FILE" },
  { name = "a list of Prometheus metrics", lines = { "# TYPE %S+ counter", "# TYPE %S+ gauge" },
    advice = "a Go server has its profiles under /debug/pprof/" },
  { name = "a web page or a picture", starts = { "%s*<!DOCTYPE %a", "%s*<!doctype %a", "%s*<svg", "<%?xml.-<svg" },
    advice = "read the profile that it was made from" },
  { name = "an archive, or data compressed with xz, bzip2 or lz4",
    starts = { "PK\3\4", "\xfd7zXZ\0", "BZh%d1AY", "\4\34M\24", ("."):rep(257) .. "ustar[\0 ]" },
    advice = "unpack it first" },
}

local NONE = {}

---@param format profkit.UnsupportedFormat
---@param top string
---@param lines string? the same, if it is text
---@param paths table<string, string|true>
---@return boolean
local function matches(format, top, lines, paths)
  for _, pattern in ipairs(format.starts or NONE) do
    if top:find("^" .. pattern) then
      return true
    end
  end
  for _, path in ipairs(format.paths or NONE) do
    if paths[path] then
      return true
    end
  end
  return lines and format.lines and text.has_line(lines, table.unpack(format.lines)) or false
end

---What a file with these first bytes is and what to do with it, if it is one of the formats.
---@param top string
---@return string?
return function(top)
  local paths, is_binary = json.paths(top), top:sub(1, 64):find "[\0-\8]"
  for _, format in ipairs(FORMATS) do
    if matches(format, top, not is_binary and top or nil, paths) then
      return ("this is %s, which profkit does not read; %s"):format(format.name, format.advice)
    end
  end
end
