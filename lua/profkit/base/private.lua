--- Removes private details from text: directories, and the passwords and queries in URLs.

local private = {}

---Text has nothing for `without_secrets` to remove unless it contains one of these.
private.URL_CLUES = { "://", "?" }

---What may follow a URL in a function's name, as in `f (http://host/a.js?v=1:10:5)`.
---@param query string
---@return string
local function position_after(query)
  local tail = query:sub(-32)
  return tail:match ":%d+:%d+[)%]]*$" or tail:match ":%d+[)%]]+$" or tail:match "[)%]']*$"
end

---@param word string with no spaces
---@return string
local function without_url_secrets(word)
  word = word:gsub("://[^/?#]+", function(authority)
    local at = authority:match "^://..*@()"
    return at and "://" .. authority:sub(at)
  end)
  local scheme, path = word:find("://", 1, true), word:find "[/.]"
  local query = scheme and word:find("[?#]", scheme) or path and word:find("%?[%w_.%%[%]-]+=", path)
  return query and word:sub(1, query - 1) .. position_after(word:sub(query)) or word
end

---Text whose URLs have no user, password, query or fragment. A URL with no scheme is known by a
---query of the form `?key=`.
---@param text string
---@return string
function private.without_secrets(text)
  local query = text:find "^%a[%w+.-]*://" and text:match "^[^%s?]*()%?"
  if query then -- it is all one URL, so its query may hold spaces
    text = text:sub(1, query - 1)
  end
  return (text:gsub("%S+", without_url_secrets))
end

---Text in which no path starts with a directory. The directory alone becomes ".".
---@param text string
---@param directory string with no slash at its end
---@return string
function private.without_directory(text, directory)
  local pieces, copied = {}, 0
  local first, last = text:find(directory, 1, true)
  while first and last do
    local before = text:sub(math.max(first - #"file:///", copied + 1), first - 1)
    local scheme = before:match "file:///?$" or ""
    local slashes, is_longer_name =
      text:match("^[/\\]*", last + 1), text:find("^[%w_.\128-\255-]", last + 1)
    if (scheme ~= "" or not before:find "[%w_./\\\128-\255-]$") and not is_longer_name then
      local is_alone = slashes == "" or last + #slashes == #text
      pieces[#pieces + 1] = text:sub(copied + 1, first - #scheme - 1) .. (is_alone and "." or "")
      copied = last + #slashes
    end
    first, last = text:find(directory, math.max(last, copied) + 1, true)
  end
  return table.concat(pieces) .. text:sub(copied + 1)
end

---The directory that a prefix names, if it is absolute. Only that is sure to be a path wherever it
---occurs: a relative one may also start a Go package's name.
---@param prefix string
---@return string?
function private.absolute_directory(prefix)
  local directory = prefix:match "^(.*[^/\\])" or ""
  return (directory:find "^[/\\]" or directory:find "^%a[%w+.-]*:[/\\]") and directory or nil
end

---What a report calls a file that was read: an absolute path loses its directory.
---@param path string
---@return string
function private.file_name(path)
  return not path:find "^/dev/[^/]*/?%d*$" and path:find "^/" and path:match "^.*/(.+)" or path
end

return private
