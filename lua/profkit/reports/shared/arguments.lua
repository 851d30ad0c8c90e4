--- The arguments of a span, as people read and name them.

local pk = require "profkit"

local arguments = {}

---@param value any
---@return boolean
local function is_object(value)
  return type(value) == "table" and value[1] == nil
end

---Node and Chrome wrap all their arguments in one object, `data`, whose name says nothing.
---@param all table
---@return table
local function unwrapped(all)
  local key, value = next(all)
  return is_object(value) and next(all, key) == nil and value or all
end

---@param object table
---@param path string
---@return any
local function follow(object, path)
  local key, rest = path:match "^(.-)%.(.*)"
  if object[path] == nil and type(object[key]) == "table" then
    return follow(object[key], rest)
  end
  return object[path]
end

---@param value any
---@return string
local function as_text(value)
  return type(value) == "string" and value or pk.json.encode(value)
end

---One of them as text. In a path such as `data.url`, each dot leads into an object.
---@param all table
---@param path string
---@return string?
function arguments.text_at(all, path)
  local value = follow(all, path)
  if value == nil then
    value = follow(unwrapped(all), path)
  end
  return value ~= nil and as_text(value) or nil
end

---@param object table
---@param prefix string
---@param words { text: string, weight: integer }[]
local function add_words(object, prefix, words)
  for key, value in pairs(object) do
    if is_object(value) then
      add_words(value, prefix .. key .. ".", words)
    else
      local text = prefix .. key .. "=" .. as_text(value)
      table.insert(words, { text = text, weight = type(value) == "string" and #value or -1 })
    end
  end
end

---As `status=200 url=/cart`. A narrow table keeps the end, so the longest string comes last: that is
---mostly the file or the request.
---@param all table
---@return string
function arguments.in_words(all)
  local words, texts = {}, {}
  add_words(unwrapped(all), "", words)
  table.sort(words, function(a, b)
    return a.weight < b.weight or a.weight == b.weight and pk.text.precedes(a.text, b.text)
  end)
  for i, word in ipairs(words) do
    texts[i] = word.text
  end
  return table.concat(texts, " ")
end

return arguments
