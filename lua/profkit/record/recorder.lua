--- Records the Lua state that it runs in. Frames from this directory never show in a profile.

local Builder = require "profkit.model.builder"
local Environment = require "profkit.record.environment"
local ThreadLabels = require "profkit.record.labels"
local convert = require "profkit.record.convert"
local core = require "profkit.core"
local limits = require "profkit.base.limits"
local overhead = require "profkit.record.overhead"
local settings = require "profkit.record.settings"
local spans = require "profkit.record.spans"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

-- These are used after the program, which may have replaced them.
local error, getmetatable, pcall, rawget = error, getmetatable, pcall, rawget
local pack, unpack, collectgarbage = table.pack, table.unpack, collectgarbage
local running = coroutine and coroutine.running

local MAIN_THREAD = type(debug.getregistry()[1]) == "thread" and 1 or 3 -- in Lua 5.4, or 5.5

---What the command and profkit.auto add to a recorder of a whole program.
---@class profkit.Supervisor
---@field source? string
---@field code? string
---@field deliver fun(profile: profkit.Profile, options: profkit.RecordOptions): boolean?, any
---@field complain fun(message: string)
---@field held? table values that it keeps alive
---@field waits_for_script? boolean the interpreter has yet to start it

---@class profkit.Recorder
---@field private options profkit.RecordOptions
---@field private supervisor? profkit.Supervisor
---@field private session? profkit.core.Session while it runs
---@field private labels profkit.ThreadLabels
---@field private spans profkit.RecordedSpans
---@field private context profkit.RecordingContext
---@field private environment profkit.Environment
---@field private is_paused? boolean
---@field private restore? fun() puts os.exit back
---@field private result? profkit.Profile
---@field private problem? string why the result could not be written
local Recorder = { __name = "profkit.Recorder" }
Recorder.__index = Recorder

---@param options profkit.RecordOptions?
---@param supervisor profkit.Supervisor?
---@return profkit.Recorder
function Recorder.new(options, supervisor)
  return setmetatable({
    options = settings.resolve(options),
    supervisor = supervisor,
    labels = ThreadLabels.new(),
    spans = { open = 0 },
  }, Recorder)
end

---@param recorder any
---@param method string
local function check(recorder, method)
  if getmetatable(recorder) ~= Recorder then
    util.raise("call %s as a method: recorder:%s()", method, method)
  end
end

---The C function that has called everything else on the main thread, if it is near.
---@return function?
local function host_function()
  local main, outermost = debug.getregistry()[MAIN_THREAD], nil
  for level = 0, 1000 do
    local call = debug.getinfo(main, level, "Sf")
    if not call then
      return outermost and outermost.what == "C" and outermost.func or nil
    end
    outermost = call
  end
end

---The script and its arguments, where the interpreter has given them.
---@return string?
local function command_line()
  local arguments, words = rawget(_G, "arg"), {}
  while type(arguments) == "table" and type(rawget(arguments, #words)) == "string" do
    words[#words + 1] = arguments[#words]
  end
  return words[1] and util.to_shell(words)
end

---Makes os.exit call `action` first. Gives a function that undoes this.
---@param action fun()
---@return fun()
local function before_exit(action)
  local library = os or {}
  local exit, is_active = library.exit, true
  local function replacement(...)
    if is_active then
      action()
    end
    return exit(...)
  end
  library.exit = exit and replacement
  return function()
    is_active = false -- the program may have kept the replacement
    if rawget(library, "exit") == replacement then
      library.exit = exit
    end
  end
end

---@param profile profkit.Profile
---@param options profkit.RecordOptions
local function write_output(profile, options)
  if options.output then
    return profile:write(settings.output_path(options.output), { report = options.report })
  end
end

---Starts a new recording.
---@return profkit.Recorder self
function Recorder:start()
  check(self, "start")
  if self.session then
    util.raise "cannot record: this recorder is already running"
  end
  local options, supervisor = self.options, self.supervisor
  local is_cpu, has_output = options.clock == "cpu", (options.output or supervisor) ~= nil
  local environment = Environment.save()
  local context = {
    modules = environment.modules,
    options = options,
    period = options.interval or math.floor(math.min(1e9 / (options.rate or 1), 1e18)),
    directory = select(3, core.inspect ".") or ".",
    source = supervisor and supervisor.source,
    code = supervisor and supervisor.code,
    command = command_line(),
    recorded = os and os.time and os.time(),
    labels = self.labels,
    host = host_function(),
    CFrames = options.native and require "profkit.record.c_frames" or nil,
    overhead = options.mode == "trace" and overhead.measure(is_cpu) or nil,
  }
  -- With nobody to return to, a failure can only be a warning.
  local function stop_or_warn()
    local finished, result, problem = pcall(self.stop, self)
    if not (finished and result) then
      environment:call(function()
        (supervisor and supervisor.complain or warn)(tostring(problem or result))
      end)
    end
  end
  local session = core.session(stop_or_warn, {
    mode = options.exact and "exact" or options.mode --[[@as string]],
    is_cpu = is_cpu,
    period = context.period,
    duration = options.duration and math.max(options.duration * 1e9, 1),
    byte_limit = limits.memory,
    span_byte_limit = limits.spans,
    holds_signals = has_output,
    holds_interrupt = supervisor ~= nil,
    is_native = options.native,
    nests_coroutines = options.nest_coroutines,
  })
  self.session, self.context, self.result, self.problem = session, context, nil, nil
  self.environment, self.is_paused = environment, false
  self.spans = { session = session, open = 0 }
  self.restore = has_output and before_exit(stop_or_warn) or nil
  if context.overhead then
    session:set_calibration_loop(overhead.calibration_loop)
  end
  session:adopt_coroutines()
  for thread, set in pairs(self.labels.of_thread) do
    session:set_labels(thread, set)
  end
  if supervisor then
    environment:hide_additions()
  end
  session:continue(supervisor and supervisor.waits_for_script)
  return self
end

---Leaves only what is alive among the blocks that the session tracks. An object that has a
---finalizer takes two collections.
---@param context profkit.RecordingContext
local function collect_garbage(context)
  if context.options.mode == "alloc" then
    context.has_garbage = not (collectgarbage and collectgarbage() and collectgarbage())
  end
end

---Ends the recording, if it has not ended, and writes its `output`.
---@return profkit.Profile? profile nil if the output could not be written; `profile` still has it
---@return string? message
function Recorder:stop()
  check(self, "stop")
  local session = self.session
  if session and session:suspend() then
    collect_garbage(self.context)
  end
  if session and session:stop() then
    self.session, self.spans.session, self.context.open_spans = nil, nil, self.spans.open
    if self.restore then
      self.restore()
    end
    self.environment:call(function()
      local _ <close> = util.deferred(function()
        session:close()
      end)
      self.result = convert(session, self.context)
      local deliver = self.supervisor and self.supervisor.deliver or write_output
      local written, problem = deliver(self.result, self.options)
      self.problem = not written and problem or nil
    end)
  elseif not self.result then
    util.raise "this recorder has not been started"
  end
  if self.problem then
    return nil, self.problem
  end
  return self.result
end

---Calls `action` with the recording suspended, unless it has ended.
---@private
---@param action fun(session: profkit.core.Session, context: profkit.RecordingContext): any
---@return any
function Recorder:while_suspended(action)
  local session = self.session
  if session and session:suspend() then
    local finished, result =
      pcall(self.environment.call, self.environment, action, session, self.context)
    session:continue()
    if not finished then
      error(result, 0)
    end
    return result
  end
end

---What has been recorded so far. The recording goes on.
---@return profkit.Profile
function Recorder:profile()
  check(self, "profile")
  local profile = self:while_suspended(function(session, context)
    collect_garbage(context)
    return convert(session, context)
  end)
  return profile or self.result or error("this recorder has not been started", 0)
end

---Forgets what has been recorded so far. The recording goes on.
---@return profkit.Recorder self
function Recorder:reset()
  check(self, "reset")
  self:while_suspended(function(session)
    session:reset()
    self.spans.session = nil
    self.spans = { session = session, open = 0 }
  end)
  local old = self.result
  if old then
    local builder = Builder.new { metrics = old.metrics, shape = "stacks", counted = old.counted }
    self.result, self.problem = assert(builder:finish()):_with { format = old.format }, nil
  end
  return self
end

---@private
---@param is_paused boolean
---@return profkit.Recorder self
function Recorder:set_paused(is_paused)
  local session = self.session
  if session then
    self.is_paused = is_paused
    session:set_paused(is_paused)
  elseif not self.result then
    util.raise "this recorder has not been started"
  end
  return self
end

---Records nothing until `resume`.
---@return profkit.Recorder self
function Recorder:pause()
  check(self, "pause")
  return self:set_paused(true)
end

---Goes on after `pause`.
---@return profkit.Recorder self
function Recorder:resume()
  check(self, "resume")
  return self:set_paused(false)
end

---Labels the running coroutine's cost from now on. A value of false removes a label.
---@param changes table<string, string|number|false>
---@return profkit.Recorder self
function Recorder:label(changes)
  check(self, "label")
  local thread, session = running(), self.session
  if session then -- or the calls that are made here would be traced anew under every set
    session:set_labels(thread, 0)
  end
  local changed, problem = pcall(self.labels.change, self.labels, thread, changes)
  if session then
    session:set_labels(thread, self.labels.of_thread[thread] or 0)
  end
  if not changed then
    error(problem, 0)
  end
  return self
end

---Times one request, frame or other piece of work, for the reports `latency` and `slowest`:
---`local _ <close> = recorder:span("request", { route = "/cart" })`.
---@param name string
---@param arguments table<string, string|number|boolean>?
---@return profkit.OpenSpan
function Recorder:span(name, arguments)
  check(self, "span")
  return (spans.open(self.spans, name, arguments)) -- no tail call, as it counts levels
end

---A failure to write is raised, unless an error is already on its way.
---@param raised any
function Recorder:__close(raised)
  if self.session then
    local profile, problem = self:stop()
    if not profile and raised == nil then
      error(problem, 0)
    end
  end
end

function Recorder:__tostring()
  local state = self.is_paused and "paused" or "running"
  return ("recorder (%s, %s)"):format(self.options.mode, self.session and state or "stopped")
end

---Records one call of a function.
---@param fn function
---@param options profkit.RecordOptions?
---@param ... any its arguments
---@return profkit.Profile profile
---@return any ... what the function returns
function Recorder.record(fn, options, ...)
  if type(fn) ~= "function" and not (debug.getmetatable(fn) or {}).__call then
    util.raise("record takes a function, not %s", text.quote(fn))
  end
  local recorder <close> = Recorder.new(options):start()
  local results = pack(pcall(core.enter, fn, ...))
  local profile, problem = recorder:stop()
  if not results[1] then
    error(results[2], 0)
  end
  return profile or error(problem, 0), unpack(results, 2, results.n)
end

return Recorder
