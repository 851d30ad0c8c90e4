--- Long lists of a page, gathered into one compressed element that scripts/model/blobs.js reads.

local pk = require "profkit"

---Where some bytes are: the blob's name, their offset and their size.
---@alias profkit.Slice { [1]: string, [2]: integer, [3]: integer }

---@class profkit.Blob
---@field size integer before compression
---@field private name string
---@field private pieces string[]
---@field private gzip? string
local Blob = {}
Blob.__index = Blob

---@param name string
---@return profkit.Blob
function Blob.new(name)
  return setmetatable({ name = name, pieces = {}, size = 0 }, Blob)
end

---@param bytes string
---@return profkit.Slice
function Blob:add(bytes)
  table.insert(self.pieces, bytes)
  self.size = self.size + #bytes
  return { self.name, self.size - #bytes, #bytes }
end

---@param list (string|number)[] printable, so without line breaks
---@return profkit.Slice
function Blob:lines(list)
  return self:add(table.concat(list, "\n") .. (#list > 0 and "\n" or ""))
end

---Adds columns of numbers and closes them. Gives `count`, and a slice for each that is not all 0.
---@param count integer
---@param columns table<string, profkit.Column>
---@return table
function Blob:columns(count, columns)
  local names, sliced = {}, { count = count }
  for name in pairs(columns) do
    table.insert(names, name)
  end
  table.sort(names, pk.text.precedes)
  for _, name in ipairs(names) do
    local column <close> = columns[name]
    local bytes = column:bytes()
    sliced[name] = bytes ~= "" and self:add(bytes) or nil
  end
  return sliced
end

---Nothing may be added after this.
---@return string
function Blob:compressed()
  if not self.gzip then
    local pieces = {}
    pk.system.gzip(function(piece)
      table.insert(pieces, piece)
    end, function(write)
      for _, piece in ipairs(self.pieces) do
        write(piece)
      end
    end)
    self.gzip, self.pieces = table.concat(pieces), {}
  end
  return self.gzip
end

---@param out profkit.Out
function Blob:write(out)
  local opening = ('<script type="text/plain" class="blob" id="%s">'):format(self.name)
  out:write(opening, pk.text.base64(self:compressed()), "</script>\n")
end

return Blob
