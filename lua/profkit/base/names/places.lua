--- Reads a position out of a frame's name, where a profiler has nowhere else to put it.

local lpeg = require "lpeg"
local util = require "profkit.base.util"

---@class profkit.Place
---@field name string without its position, or the mark of a JIT tier
---@field file? string
---@field line? integer where the frame was running, unless `is_start`
---@field column? integer
---@field is_start? boolean the line is where the function starts, which tells it from its namesakes

-- A colon or a parenthesis is common in names, so a path must end like a source file's.
-- stylua: ignore
local EXTENSIONS = util.set {
  "c", "cc", "cjs", "clj", "cpp", "cs", "cxx", "dart", "erb", "erl", "ex", "exs", "fnl", "go",
  "groovy", "h", "hpp", "hs", "html", "java", "jl", "js", "jsx", "kt", "lua", "mjs", "ml", "moon",
  "php", "pl", "pm", "py", "pyx", "R", "rake", "rb", "rs", "ru", "scala", "sh", "swift", "tl", "ts",
  "tsx", "vim", "vue", "zig",
}
local V8_KINDS =
  util.set { "JS", "LazyCompile", "Function", "InterpretedFunction", "Script", "Eval" }
-- stylua: ignore
local DOTNET_TIERS = util.set {
  "PreJIT", "MinOptJitted", "QuickJitted", "Optimized", "OptimizedTier1", "OptimizedTier1OSR",
  "InstrumentedTier", "InstrumentedTierOptimized",
}
local ANONYMOUS = "(anonymous)"
-- stylua: ignore
local IS_ANONYMOUS = util.set {
  ANONYMOUS, "<anonymous>", "<lambda>", "<genexpr>", "<listcomp>", "<dictcomp>", "<setcomp>",
}

---@param path string
---@return boolean
local function is_source(path)
  return EXTENSIONS[path:match "%.(%a+)$"] or false
end

---With a line after it, a path needs no extension: `bin/tool`, `<frozen os>`, `node:fs`, `[eval]`.
---@param path string
---@param line integer?
---@return boolean
local function is_file(path, line)
  return is_source(path) or (line ~= nil and path:find "^[%w_./<[~(]" ~= nil and not tonumber(path))
end

---Splits `file`, `file:12` or `file:12:5`. Some profilers write line 0 for an unknown line.
---@param position string
---@return string file
---@return integer? line
---@return integer? column
local function split(position)
  local file, line, column = position:match "^(.-):(%d+):(%d+)$"
  if not file then
    file, line = position:match "^(.*):(%d+)$"
  end
  if not file or #line > 9 or #(column or "") > 9 then
    return position
  end
  return file,
    tonumber(line), --[[@as integer]]
    column and tonumber(column) --[[@as integer?]]
end

---@param name string
---@return string name
---@return boolean is_v8
local function without_tier(name)
  name = name:match "^(.+)_%[[ji01]%]$" or name -- async-profiler and stackcollapse-perf
  local kind, rest = name:match "^(%a+):[~^+*]?'?(.*)"
  if V8_KINDS[kind] and not rest:find "^[:.]" then
    return rest, true
  elseif name:find "^[~^+*]" and name:find " .*:%d+:%d+$" then
    return name:match "^.'?(.*)", true
  elseif DOTNET_TIERS[name:match "%[(%w+)%]$"] then
    return name:match "^(.*)%[", false
  end
  return name, false
end

---Each takes a name apart into a function and a position, if it has that form.
---@type (fun(name: string, is_v8: boolean): string?, string?)[]
local FORMS = {
  function(name) -- py-spy's `f (app.py:12)`, and Java's `App.f(App.java:12)`
    local opening = name:find "%)$" and name:find "%b()$"
    if opening then
      return name:sub(1, opening - 1):gsub(" $", ""), name:sub(opening + 1, -2)
    end
  end,
  function(name) -- rbspy's `block in f - app.rb:12`
    local fn, position = name:match "^(.-) %- (.+)"
    return fn, position and position:gsub(" line (%d+)$", ":%1")
  end,
  function(name) -- CPython under perf: `py::f:/src/app.py`
    return name:match "^py::([^:]+):(.+)"
  end,
  function(name, is_v8) -- V8's `get size /src/my app.js:12:5`
    if name:find(is_v8 and ":%d+$" or ":%d+:%d+$") then
      local space = name:find " /" or name:find " %a+:[/\\]" or name:find " [^ ]*$"
      return space and name:sub(1, space - 1), space and name:sub(space + 1)
    end
  end,
  function(name) -- LuaJIT's `app.lua:f` and `app.lua:12`, and Austin's `app.py:f:12`
    local file, rest = name:match "^(.-%.%a+):([^:].*)"
    if file and is_source(file) then
      local fn, line = split(rest)
      if rest:find "^%d+$" or (tonumber(fn) and line) then
        return "", name
      end
      return fn, file .. rest:sub(#fn + 1)
    end
  end,
}

---A quick test that every name with a position or a JIT's mark passes, and few others do.
local HINT
do
  local P, R, S = lpeg.P, lpeg.R, lpeg.S
  local letters = R("az", "AZ") ^ 1
  local inner = ":" * R "09" + "." * letters * S ":)" + "- " + "]" * P(-1) + "(unknown)"
  local special = S ":.-]("
  HINT = "py::" + letters * ":" * -P ":" + ((1 - special) ^ 1 + (special - inner)) ^ 0 * inner
end

---@param full string
---@return profkit.Place?
return function(full)
  if not HINT:match(full) then
    return nil
  end
  local name, is_v8 = without_tier(full)
  for _, form in ipairs(FORMS) do
    local fn, position = form(name, is_v8)
    if fn and position then
      local file, line, column = split(position)
      if file == "(unknown)" then
        return { name = fn }
      elseif is_file(file, line) then
        if fn == "" then
          fn = line == 0 and "(main chunk)" or ANONYMOUS
        end
        local is_start = line ~= nil and (is_v8 or column ~= nil or IS_ANONYMOUS[fn])
        line = line ~= 0 and line or nil
        return { name = fn, file = file, line = line, column = column, is_start = is_start or nil }
      end
    end
  end
  return name ~= full and name ~= "" and { name = name } or nil
end
