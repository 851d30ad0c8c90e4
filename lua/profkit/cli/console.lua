--- What the command says on standard error: messages, warnings and a progress bar.

local pk = require "profkit"

local console = {}

local DELAY, REDRAW_INTERVAL = 0.5, 0.1 -- seconds
local BAR_WIDTH = 24
local started, drawn = pk.system.now(), nil

function console.clear_progress()
  if drawn then
    io.stderr:write "\r\27[K"
    drawn = nil
  end
end

---@param message string
function console.say(message)
  console.clear_progress()
  io.stderr:write("profkit: ", pk.text.printable(message), "\n")
end

local is_said = {}

---Says each warning that has not been said yet.
---@param warnings string[]
function console.warn(warnings)
  for _, warning in ipairs(warnings) do
    if not is_said[warning] then
      console.say("warning: " .. warning)
      is_said[warning] = true
    end
  end
end

---Draws a bar after DELAY, if standard error is a terminal.
---@param label string
---@param share number? from 0 to 1, if it is known
---@param amount string
function console.progress(label, share, amount)
  local now, width = pk.system.now(), pk.system.terminal_width(io.stderr)
  if width and now - started > DELAY and now - (drawn or 0) > REDRAW_INTERVAL then
    local line = amount .. "  " .. pk.text.printable(label)
    if share then
      local bar, percent = pk.units.bar(share, BAR_WIDTH), math.floor(math.min(share, 1) * 100)
      line = ("▕%s%s▏ %3d%% %s"):format(
        bar,
        (" "):rep(BAR_WIDTH - pk.text.width(bar)),
        percent,
        line
      )
    end
    io.stderr:write("\r\27[K", pk.text.shorten(line, width - 1))
    drawn = now
  end
end

---The options of a report that is going to `file`: its width and colour, if that is a terminal.
---@param file file*
---@return { width?: integer, color?: boolean }
function console.style(file)
  local width = pk.system.terminal_width(file)
  return {
    width = width,
    color = width and (os.getenv "NO_COLOR" or "") == "" and os.getenv "TERM" ~= "dumb" or nil,
  }
end

return console
