--- Java's Flight Recorder, with only the events that are asked for.

-- stylua: ignore
local WAITS = {
  "ThreadPark", "ThreadSleep", "JavaMonitorEnter", "JavaMonitorWait",
  "SocketRead", "SocketWrite", "FileRead", "FileWrite", "FileForce",
}

---@param run profkit.Run
---@return string xml
local function settings(run)
  local events = {}
  local function enable(event, setting, value)
    local xml = '<event name="jdk.%s"><setting name="enabled">true</setting>'
      .. '<setting name="stackTrace">%s</setting><setting name="%s">%s</setting></event>'
    table.insert(
      events,
      xml:format(event, setting ~= "threshold" or value ~= "0 ms", setting, value)
    )
  end
  local period = math.ceil(1000 / run.rate) .. " ms"
  for _, event in ipairs { "ActiveSetting", "ActiveRecording", "ThreadStart", "ThreadEnd" } do
    enable(event, "threshold", "0 ms")
  end
  if run.measure == "alloc" then
    enable("ObjectAllocationSample", "throttle", math.ceil(run.rate * 4) .. "/s")
  else
    enable("ExecutionSample", "period", period)
  end
  if run.measure == "wall" then
    enable("NativeMethodSample", "period", period)
    for _, event in ipairs(WAITS) do
      enable(event, "threshold", "100 us")
    end
  end
  return '<configuration version="2.0">' .. table.concat(events) .. "</configuration>"
end

---@type profkit.Profiler
return {
  about = "Java and the other languages of its virtual machine",
  measures = { "cpu", "wall", "alloc" },
  refused = "it needs Java 11 or later, and 16 for allocations",
  rate = 250,
  files = "%.jfr$",
  serves = function(program)
    return program.name == "java" or program.interpreter == "java"
  end,
  plan = function(run)
    local start = "-XX:StartFlightRecording:maxsize=0,settings=%s/events.jfc,filename=%s"
    local flags = {
      start:format(run.directory, run.directory),
      "-XX:FlightRecorderOptions:stackdepth=2048,repository=" .. run.directory,
      "-XX:+UnlockDiagnosticVMOptions",
      "-XX:+DebugNonSafepoints", -- or inlined code is charged to its neighbours
      "-Xlog:jfr*=error", -- or it greets on standard output
    }
    local plan = { write = { ["events.jfc"] = settings(run) } }
    if run.command[1]:match "[^/]*$" == "java" then
      table.insert(flags, 1, run.command[1])
      plan.command = table.move(run.command, 2, #run.command, #flags + 1, flags)
    else -- This reaches Java through any script, but Java announces it on standard error.
      local others = os.getenv "JAVA_TOOL_OPTIONS" or ""
      plan.environment =
        { JAVA_TOOL_OPTIONS = ("'%s' %s"):format(table.concat(flags, "' '"), others) }
    end
    return plan
  end,
}
