--- Valgrind's callgrind, which needs no leave from the kernel.

---@type profkit.Profiler
return {
  about = "any program's instructions and calls, exactly but some 30 times slower",
  measures = { "cpu", "trace" },
  tool = "valgrind",
  missing = "it is in the package valgrind",
  files = "^callgrind",
  serves = function()
    return true
  end,
  plan = function(run)
    local directory = run.directory:gsub("%%", "%%%%")
    return {
      command = {
        "valgrind",
        "--tool=callgrind",
        "--trace-children=yes",
        "--dump-before=fork", -- or a child would count its parent's past again
        "--vgdb=no",
        "--log-file=" .. directory .. "/log.%p",
        "--callgrind-out-file=" .. directory .. "/callgrind.%p",
        table.unpack(run.command),
      },
    }
  end,
}
