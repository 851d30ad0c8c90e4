--- Java's classes and methods, from the JVM's spelling to that of `jfr view`.

local names = {}

-- stylua: ignore
local PRIMITIVES = {
  B = "byte", C = "char", D = "double", F = "float", I = "int", J = "long", S = "short", Z = "boolean",
}

---What async-profiler gives to functions of native code and of the kernel.
local IS_NATIVE = { ["()L;"] = true, ["(Lk;)L;"] = true }

names.TRUNCATED = "[truncated]"

---Where stacks start when they are whole.
-- stylua: ignore
local ENTRIES = {
  "%.main%(String%[%]%)$", "%.main%(%)$", "^java%.lang%.Thread%.run%(%)$", "WorkerThread%.run%(%)$",
  "^thread_native_entry$", "^start_thread$", "^_*clone3?$", "^_start$", "^thread_start$",
}

---@param name string a function's
---@return boolean
function names.is_entry(name)
  for _, pattern in ipairs(ENTRIES) do
    if name:find(pattern) then
      return true
    end
  end
  return false
end

---Java writes a character beyond U+FFFF as two surrogates.
---@param bytes string
---@return string
function names.join_surrogates(bytes)
  if not bytes:find("\xed", 1, true) then
    return bytes
  end
  local joined = bytes:gsub("\xed[\xa0-\xaf][\x80-\xbf]\xed[\xb0-\xbf][\x80-\xbf]", function(pair)
    local high, low = utf8.codepoint(pair, 1, -1, true)
    return utf8.char(0x10000 + (high - 0xd800 << 10) + low - 0xdc00)
  end)
  return joined
end

---@param thread profkit.JfrText
---@return string?
function names.thread(thread)
  local name = thread "javaName" or thread "osName"
  return name == "" and "(unnamed)" or name
end

---A hidden class, such as a lambda's, ends in an address that differs from run to run.
---@param class string such as `java/util/Map$Entry`
---@return string
local function without_address(class)
  return class:match "^(.-)[+/.]0x%x+[/.]?%d*$" or class:match "^(.-)/%d+$" or class
end

---Reads the type at a position in a descriptor.
---@param descriptor string
---@param at integer
---@return string? name with slashes
---@return integer after
local function read_type(descriptor, at)
  local brackets, class, after = descriptor:match("^(%[*)L([^;]*);()", at)
  if not class then
    brackets, class, after = descriptor:match("^(%[*)(%u)()", at)
    class = PRIMITIVES[class]
  end
  return class and without_address(class) .. ("[]"):rep(#brackets), after
end

---@param descriptor string such as `([BLjava/lang/String;)V`
---@return string # such as `(byte[], String)`
local function parameters(descriptor)
  local list = {}
  local name, at = read_type(descriptor, 2)
  while name do
    list[#list + 1] = name:match "^.*/(.*)" or name
    name, at = read_type(descriptor, at)
  end
  return "(" .. table.concat(list, ", ") .. ")"
end

---@param class string such as `java/lang/String` or `[I`
---@return string
function names.class(class)
  local name = class:find "^%[" and read_type(class, 1) or without_address(class)
  return (name:gsub("/", "."))
end

---A recording has no files. This is where javac would have the class, if it is public or nested.
---@param class string
---@return string?
local function source_file(class)
  local outermost = class:match "^[^$]*[^$/]"
  return outermost and without_address(class) == class and outermost .. ".java" or nil
end

---Gives a function from a method to its record, which spells each class and descriptor once.
---@return fun(method: profkit.JfrText): table
function names.methods()
  local classes, parameter_lists = {}, {}
  return function(method)
    local class, name = method("type", "name") or "", method "name"
    local descriptor = method "descriptor" or "()"
    if not name then
      return { name = "(unknown method)" }
    elseif name == "" then
      return { name = names.class(class) }
    elseif class == "" and (name == "truncated" or name == names.TRUNCATED) then
      return { name = names.TRUNCATED } -- async-profiler's own mark
    elseif IS_NATIVE[descriptor] or class == "" then
      return { name = name, module = class ~= "" and class or nil }
    end
    local owner = classes[class]
      or {
        name = names.class(class),
        file = source_file(class),
        module = method("type", "package", "module", "name"),
      }
    local list = parameter_lists[descriptor] or parameters(descriptor)
    classes[class], parameter_lists[descriptor] = owner, list
    return { name = owner.name .. "." .. name .. list, file = owner.file, module = owner.module }
  end
end

return names
