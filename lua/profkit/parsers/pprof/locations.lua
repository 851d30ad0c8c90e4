--- Turns pprof's locations into frames. Fields from 100 on are profkit's own, and count only in a
--- file whose comments say that it wrote them.

local MAX_LINE = 0xffffffff

---@param number integer?
---@return integer?
local function as_line(number)
  return number and number > 0 and number <= MAX_LINE and number or nil
end

---Gives the function from a mapping's id and an address to its place in a file, if that is known.
---@param message profkit.Protobuf
---@return fun(id: integer, address: integer): profkit.Address?
local function addresses(message)
  local mapping_at, mappings = message:lookup("mapping", "2i 3i 4i 5t 6t", true), {}
  return function(id, address)
    local start, limit, offset, path, build_id = mapping_at(id)
    if not path or path == "" or not math.ult(address - start, limit - start) then
      return nil
    end
    mappings[id] = mappings[id]
      or { path = path, build_id = (build_id or ""):lower():match "^%x+$" }
    local name = ("0x%x"):format(address)
    return { mapping = mappings[id], offset = address - start + offset, name = name }
  end
end

---Gives the function from a pprof function's id and a mapping's id to a handle. A function with no
---name is named after its address. The second result is true if it has a name of its own.
---@param message profkit.Protobuf
---@param builder profkit.Builder
---@param is_export boolean?
---@return fun(id: integer, mapping: integer, address: integer): integer, boolean
local function functions(message, builder, is_export)
  local module_at = message:lookup("mapping", "5t", true)
  local function_at = message:lookup("function", is_export and "2t 4t 5i 100i 101i" or "2t 4t 5i")
  local system_name_at = message:lookup("function", "3t")
  local address_in = addresses(message)
  local fn, last_mapping = {}, nil

  local function enclosing(id)
    local name, file, line, column = function_at(id)
    line, column = as_line(line), as_line(column)
    return { name = name or "", file = file, line = line, column = column, module = fn.module }
  end

  return function(id, mapping, address)
    local name, file, line, column, parent
    if id ~= 0 then
      name, file, line, column, parent = function_at(id)
      if not name or (name == "" and not is_export) then
        name = system_name_at(id)
        name = name ~= "" and name or nil
      end
    end
    fn.name, fn.file, fn.line = name or ("0x%x"):format(address), file, as_line(line)
    if mapping ~= last_mapping then
      fn.module, last_mapping = module_at(mapping), mapping
    end
    if is_export then
      fn.column, fn.parent = as_line(column), parent and parent ~= 0 and enclosing(parent) or nil
    end
    local place = id == 0 and address_in(mapping, address)
    return place and builder:address(place) or builder:fn(fn), name ~= nil
  end
end

---Gives the function from a location's id to its frames, each at its line.
---@param message profkit.Protobuf
---@param builder profkit.Builder
---@param is_export boolean?
---@return fun(id: integer): integer|integer[]
return function(message, builder, is_export)
  local location_at = message:lookup("location", "2i 3i 4(1i 2i)")
  local other_file_at = is_export and message:lookup("location", "100t 101i")
  local define, handles = functions(message, builder, is_export), {}

  local function handle_for(id, mapping, address)
    local handle, is_named = define(id, mapping, address)
    handles[mapping][id] = is_named and handle or nil
    return handle
  end

  return function(id)
    local mapping, address, leaf, line, caller = location_at(id)
    local known = handles[mapping] or {}
    handles[mapping] = known
    local handle = known[leaf] or handle_for(leaf or 0, mapping, address)
    if caller then -- inlined calls, innermost first
      local lines, frames = { select(3, location_at(id)) }, {}
      for i = #lines - 1, 1, -2 do
        handle = known[lines[i]] or handle_for(lines[i], mapping, address)
        frames[#frames + 1] = builder:at(handle, as_line(lines[i + 1]))
      end
      return frames
    elseif not builder.keeps_lines then
      return handle
    elseif other_file_at and line == 0 then
      local file, number = other_file_at(id)
      return builder:at(handle, as_line(number), file)
    end
    return builder:at(handle, as_line(line))
  end
end
