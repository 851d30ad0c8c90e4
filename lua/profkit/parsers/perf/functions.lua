--- Says which function a frame is in. Its own line does not tell all: an inlined frame's module is
--- on a later line, and so is any frame's source file.

local module = (...):match "^(.*)%."
local grammar = require(module .. ".grammar")

local UNKNOWN = "[unknown]"
local MAX_INLINED = 100 -- frames at one address that are searched for their module
local HEADER_FILES = { h = true, hh = true, hpp = true, hxx = true, inl = true, tcc = true }

---A function that was not inlined. Code that was inlined into it may show other files than its own.
---@class profkit.PerfSymbol
---@field handle integer
---@field file? string the best guess at its own so far
---@field rank number of that guess; lower is better

---@class profkit.PerfFunctions
---@field input profkit.Input
---@field builder profkit.Builder
---@field has_source_lines boolean
---@field modules table<string, string> by object
---@field homeless table<string, true> the names of inlined frames whose module is not known
---@field symbols profkit.PerfSymbol[] only with source lines
---@field symbols_by_key table<string, profkit.PerfSymbol>
local Functions = { UNKNOWN = UNKNOWN }
Functions.__index = Functions

---@param input profkit.Input
---@param builder profkit.Builder
---@param has_source_lines boolean
---@return profkit.PerfFunctions
function Functions.new(input, builder, has_source_lines)
  return setmetatable({
    input = input,
    builder = builder,
    has_source_lines = has_source_lines,
    modules = {},
    homeless = {},
    symbols = {},
    symbols_by_key = {},
  }, Functions)
end

---Iterates over the lines after the current one, but for empty ones, without reading them.
---@param input profkit.Input
---@return fun(): string?
local function peek_lines(input)
  local text, position = "", 1
  return function()
    while true do
      local line, after = text:match("^[^\n]*\n[\r\n]*([^\r\n]+)()[\r\n]", position)
      if line then
        position = after
        return line
      end
      local longer = input:peek(2 * #text + 512)
      if #longer <= #text then
        line = text:match("^[^\n]*\n[\r\n]*([^\r\n]+)$", position)
        position = #text + 1
        return line
      end
      text = longer
    end
  end
end

---@param object string?
---@return string?
function Functions:module_of(object)
  if not object or object == "inlined" or object == UNKNOWN then
    return nil
  elseif not self.modules[object] then -- `-F +dsoff` adds an offset
    self.modules[object] = object:gsub("%+0x%x+$", ""):gsub(" %(deleted%)$", "")
  end
  return self.modules[object]
end

---perf prints the function that code was inlined into below it, at the same address.
---@param address string
---@return string?
function Functions:module_of_inlined(address)
  local count = 0
  for line in peek_lines(self.input) do
    local frame = grammar.frame:match(line)
    if frame and frame.address == address and count < MAX_INLINED then
      if frame.object and frame.object ~= "inlined" then
        return self:module_of(frame.object)
      end
    elseif not grammar.source_line:match(line) or count >= 2 * MAX_INLINED then
      return nil
    end
    count = count + 1
  end
end

---Tells functions of one name apart by where they start. With no offset to give that, they are one.
---@param frame profkit.PerfFrame
---@param file string?
---@return integer handle
function Functions:symbol(frame, file)
  local name, module_name = frame.symbol, self:module_of(frame.object)
  local offset = frame.offset and tonumber(frame.offset, 16)
  local start = offset and tonumber(frame.address, 16) - offset
  local key = ("%s\0%s\0%s"):format(name, module_name, start)
  local symbol = self.symbols_by_key[key]
  if not symbol then
    -- The column is a stand-in, which keeps it apart from its namesakes until it has a file.
    local handle = self.builder:fn { name = name, module = module_name, column = #self.symbols + 1 }
    symbol = { handle = handle, rank = math.huge }
    self.symbols[#self.symbols + 1], self.symbols_by_key[key] = symbol, symbol
  end
  if file then
    -- Its own file is likeliest to be no header file, and to be seen near its start.
    local rank = (offset or 0) + (HEADER_FILES[file:match "%.(%a+)$"] and 1 << 32 or 0)
    if rank < symbol.rank then
      symbol.file, symbol.rank = file, rank
    end
  end
  return symbol.handle
end

---The function of a frame on the line that the input is at.
---@param frame profkit.PerfFrame
---@return integer handle
---@return boolean depends_on_address
function Functions:find(frame)
  local source = self.has_source_lines and grammar.source_line:match(peek_lines(self.input)() or "")
  local file = source and source.file ~= "??" and source.file or nil
  local name = frame.symbol or UNKNOWN
  local is_inlined = frame.object == "inlined" or source and source.is_inlined
  local module_name = is_inlined and self:module_of_inlined(frame.address)
    or self:module_of(frame.object)
  if is_inlined and not module_name and name ~= UNKNOWN then
    self.homeless[name] = true
  end
  if is_inlined then
    return self.builder:fn { name = name, module = module_name, file = file, inlined = true }, true
  elseif self.has_source_lines and name ~= UNKNOWN then
    return self:symbol(frame, file), true
  end
  return self.builder:fn { name = name, module = module_name }, false
end

---Gives each function its file, now that all its frames have been seen. perf marks a real function
---as inlined if its name in DWARF is not its symbol's, and then prints no module for it: it gets
---that of its namesakes, if they have just one.
---@param profile profkit.Profile
---@return profkit.Profile
function Functions:complete(profile)
  local homes, is_needed = {}, #self.symbols > 0 -- by name, its module; false if there are several
  for _, fn in ipairs(next(self.homeless) and profile._data:used() or {}) do
    if fn and fn.module and self.homeless[fn.name] then
      homes[fn.name] = (homes[fn.name] == nil or homes[fn.name] == fn.module) and fn.module
      is_needed = true
    end
  end
  if not is_needed then
    return profile
  end
  return profile:rewrite {
    rename = function(fn)
      local symbol = self.symbols[fn.column]
      local home = not fn.module and homes[fn.name]
      if symbol or home then
        return {
          name = fn.name,
          module = home or fn.module,
          file = symbol and symbol.file or fn.file,
        }
      end
    end,
  }
end

return Functions
