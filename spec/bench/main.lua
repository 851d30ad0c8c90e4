--- Runs the benchmarks, or those named: make bench ONLY="load filters".
--- Each is a module here that prints its own table, and raises if a result is wrong.
package.path = "./?.lua;" .. package.path

-- One name to a line.
local ALL = {
  "load",
  "native",
  "trace",
  "formats",
  "time",
  "merge",
  "html",
  "analysis",
  "commands",
  "shapes",
  "noise",
  "record",
}

for _, name in ipairs(#arg > 0 and arg or ALL) do
  print(("\n## %s\n"):format(name))
  require("spec.bench." .. name)
end
