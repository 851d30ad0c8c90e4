--- A report's style sheets and scripts, as text to inline.

local pk = require "profkit"

local SHARED = select(2, ...):match "^.*[/\\]"

local assets = {}

---A file's real path. A copy of a report finds shared/ too, wherever it lives.
---@param directory string
---@param relative string
---@return string
local function resolve(directory, relative)
  local shared = relative:match "^[./]*shared/(.*)"
  local path = shared and SHARED .. shared or directory .. relative
  return select(3, pk.system.inspect(path)) or path
end

---@param path string
---@return string
local function read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read "a"
end

---@param directory string ending in a slash
---@param names string[]
---@return string
function assets.styles(directory, names)
  local sheets = {}
  for i, name in ipairs(names) do
    sheets[i] = read(resolve(directory, name))
  end
  return table.concat(sheets)
end

---A module may `await` at its top level.
local MODULE = "modules[%d] = await (async () => {%sreturn { %s };\n})();\n"
local DECLARATIONS = { class = true, const = true, ["function"] = true }
---Module syntax that was not translated, and text that would end the script's element.
local UNSUPPORTED =
  { "\n *import%f[^%w_]", "\n *export%f[^%w_]", "%f[%w_]import[(.]", "</script", "]]>" }

---One script from a JavaScript module and all that it imports, each in a scope of its own. It knows
---`import { a, b } from "./file.js";` and `export` before one declaration, and raises on the rest.
---@param directory string ending in a slash
---@param entry string
---@return string
function assets.script(directory, entry)
  local parts, modules = { '"use strict";\n(async () => {\nconst modules = {};\n' }, {}
  local function link(path)
    local function check(ok, what)
      return ok or error(("%s: cannot inline %s"):format(path, what), 0)
    end
    if modules[path] then
      check(modules[path].id, "a cycle of imports")
      return modules[path]
    end
    local exports, body = {}, ("\n" .. read(path)):gsub(" */%*%*%s.-%*/", "")
    modules[path] = { exports = exports }
    body = body:gsub('\nimport (%b{}) from "(%..-)";', function(names, relative)
      local imported = link(resolve(path:match "^.*[/\\]", relative))
      for name in names:gmatch "[^%s{,}]+" do
        check(imported.exports[name], ("'%s': %s does not export it"):format(name, relative))
      end
      return ("\nconst %s = modules[%d];"):format(names, imported.id)
    end)
    body = body:gsub("\nexport (%a+) ([%w_]+)", function(keyword, name)
      if DECLARATIONS[keyword] then
        exports[#exports + 1], exports[name] = name, true
        return ("\n%s %s"):format(keyword, name)
      end
    end)
    for _, pattern in ipairs(UNSUPPORTED) do
      local found = body:match(pattern .. "[^\n]*")
      check(not found, found and found:match "%S.*")
    end
    local id, names = #parts, table.concat(exports, ", ")
    parts[id + 1] = MODULE:format(id, body, names)
    modules[path].id = id
    return modules[path]
  end
  link(directory .. entry)
  return table.concat(parts) .. "})();\n"
end

return assets
