--- What a function is called: by its declaration, or else by what holds it.

local parts = ...

local MAX_MEMBERS = 200 -- of a table that is searched for a function
local ANONYMOUS = "(anonymous)"

local function_id, quote = parts.file.function_id, parts.file.quote
local getinfo, getlocal, getupvalue = debug.getinfo, debug.getlocal, debug.getupvalue
local dump, open, next, rawget, type = string.dump, io.open, next, rawget, type
local globals, loaded = _G, package.loaded

---@param source string as in debug.getinfo
---@return string? text nothing if it is not to be had
local function read_source(source)
  local path, love = source:match "^@(.*)", rawget(globals, "love")
  if not path then
    return source:sub(1, 1) ~= "=" and source or nil
  elseif type(love) == "table" and love.filesystem and path:sub(1, 1) ~= "/" then
    return (love.filesystem.read(path))
  end
  local file = not path:find "^/dev/" and open(path, "rb")
  if file then
    local text = file:seek "set" and file:read "*a" -- a pipe's text is the program's
    file:close()
    return text or nil
  end
end

---By line, the names of the functions that are declared there.
---@param text string
---@return table<integer, string[]>
local function declared_names(text)
  local names, number = {}, 0
  for line in (text:sub(1, 1) == "\27" and "" or text):gmatch "([^\r\n]*)\r?\n?" do
    number = number + 1
    local code = line:find("function", 1, true)
        and line:gsub("([\"']).-%1", '""'):gsub("%-%-[^[].*", "")
      or ""
    for at, name in code:gmatch "()%f[%w_]function%f[^%w_]%s*([%w_.:]*)%s*%(" do
      local list = names[number] or {}
      names[number] = list
      list[#list + 1] = name ~= "" and name
        or code:sub(at > 100 and at - 100 or 1, at - 1):match "([%a_][%w_.]*)%s*=%s*$"
        or ANONYMOUS
    end
  end
  return names
end

---The shortest name under which a loaded module has a function.
---@param fn function
---@return string?
local function library_name(fn)
  local best
  for module, members in next, loaded do
    if type(module) == "string" and type(members) == "table" then
      for key, member in next, members do
        if type(key) == "string" and type(member) == "function" and member == fn then
          local name = module == "_G" and key or module .. "." .. key
          if not best or #name < #best or (#name == #best and name < best) then
            best = name
          end
        end
      end
    end
  end
  return best
end

---@param thread thread? by default the one that is running
---@param level integer
---@param what string
---@return table?
local function call_info(thread, level, what)
  if thread then
    return getinfo(thread, level, what)
  end
  return (getinfo(level + 1, what)) -- not a tail call, so that this function is always a level
end

---The names of the variables that hold a function, or a table with it, among the calls on a stack.
---@param thread thread?
---@param fn function
---@return table<string, true>
local function holders(thread, fn)
  local names = {}
  local function note(name, value)
    if type(value) == "function" and value == fn then
      names[name] = true
    elseif type(value) == "table" then
      local count = 0
      for key, member in next, value do
        count = count + 1
        if count > MAX_MEMBERS then
          break
        elseif type(key) == "string" and type(member) == "function" and member == fn then
          names[key] = true
        end
      end
    end
    return name
  end
  for level = 0, parts.MAX_DEPTH do
    local call, index = call_info(thread, level, "Sf"), 1
    if not call then
      break
    elseif not parts.is_own[call.source] then
      while
        thread and note(getlocal(thread, level, index))
        or not thread and note(getlocal(level, index))
      do
        index = index + 1
      end
      index = 1
      while call.func and note(getupvalue(call.func, index)) do
        index = index + 1
      end
    end
  end
  return names
end

---The name of a function whose line does not tell it. What holds the function counts for more than
---the name that its caller used: after a tail call, LuaJIT gives that of the function replaced.
---@param thread thread?
---@param info table from debug.getinfo
---@param declared string[] those on its line; none without its source
---@return string?
local function name_by_value(thread, info, declared)
  local exported, held = library_name(info.func), holders(thread, info.func)
  if declared[1] then
    local key = exported and exported:match "[^.]*$"
    for i = 1, #declared do
      local own = declared[i]:match "[^.:]*$"
      if held[own] or own == key then
        return declared[i]
      end
    end
    return nil
  end
  local first
  for name in next, held do
    if name:find "^[%a_]" and (not first or name < first) then
      first = name
    end
  end
  local called_as = (info.name or ""):match "^[%a_].*"
  return exported or held[called_as] and called_as or first or called_as
end

---@param r table
---@param thread thread?
---@param info table from debug.getinfo
---@return integer
local function lua_function(r, thread, info)
  local chunk = r.chunks[info.source]
  if not chunk then
    chunk = { names = declared_names(read_source(info.source) or "") }
    chunk.file = (info.source:match "^[@=](.*)" or info.short_src):gsub("^%./", "")
    r.chunks[info.source] = chunk
  end
  local place, declared =
    (" %s %d"):format(quote(chunk.file), info.linedefined), chunk.names[info.linedefined] or {}
  if info.what == "main" or #declared == 1 then
    return function_id(r, declared[1] or "(main chunk)", place)
  end
  -- Several functions start on this line, as all do in stripped bytecode: their code tells them apart.
  local name = name_by_value(thread, info, declared) or ANONYMOUS
  local namesakes, code = r.namesakes[name .. place] or { count = 0 }, dump(info.func)
  if not namesakes[code] then
    namesakes.count = namesakes.count + 1
    r.namesakes[name .. place], namesakes[code] = namesakes, namesakes.count
  end
  local number = namesakes[code]
  return function_id(r, number > 1 and ("%s #%d"):format(name, number) or name, place)
end

---Asking for a function's source and name is slow, so the answer is remembered.
---@param r table
---@param thread thread?
---@param info table from debug.getinfo
---@return { id: integer?, is_c: boolean } known without an id for the agent's own functions
local function remember(r, thread, info)
  local known = { is_c = info.what == "C" }
  if known.is_c or info.linedefined < 0 then
    known.id = function_id(r, library_name(info.func) or info.name or "(C function)", " C")
  elseif not parts.is_own[info.source] then
    known.id = lua_function(r, thread, info)
  end
  r.known[info.func] = known
  return known
end

---The id of a function that need not be running.
---@param r table
---@param fn function
---@return integer? id nothing for the agent's own
local function id_of(r, fn)
  return (r.known[fn] or remember(r, nil, getinfo(fn, "Sf"))).id
end

return { call_info = call_info, remember = remember, id_of = id_of }
