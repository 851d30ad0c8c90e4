--- Reads a stack.

local parts = ...

local call_info, remember = parts.names.call_info, parts.names.remember
local function_id = parts.file.function_id

---The frames of a stack, root first, without the agent's and the host's at the bottom.
---@param r table
---@param thread thread? by default the one that is running
---@return { fn: integer, line: integer }[]
---@return { func: function, currentline: integer }[] calls all of them, leaf first
local function read_stack(r, thread)
  local calls, is_cut = {}, true
  for level = 0, parts.MAX_DEPTH do
    local call = call_info(thread, level, "fl")
    if not call then
      is_cut = false
      break
    elseif call.func == r.callback then -- all so far is the sampler itself
      calls = {}
    elseif call.func then -- Lua 5.1 gives none for a tail call
      call.level, calls[#calls + 1] = level, call
    end
  end
  local frames = {}
  if is_cut then
    frames[1] = { fn = function_id(r, "(truncated)"), line = 0 }
  end
  for i = #calls, 1, -1 do
    local call = calls[i]
    local known = r.known[call.func] or remember(r, thread, call_info(thread, call.level, "Snf"))
    local is_host = known.is_c and i == #calls and not is_cut
    if known.id and not is_host then
      frames[#frames + 1] = { fn = known.id, line = call.currentline > 0 and call.currentline or 0 }
    end
  end
  return frames, calls
end

return { read = read_stack }
