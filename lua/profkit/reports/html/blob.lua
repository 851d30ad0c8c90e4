--- Long lists of a page, gathered into one compressed element that scripts/model/blobs.js reads.

local pk = require "profkit"

---Where some bytes are: the blob's name, their offset and their size.
---@alias profkit.Slice { [1]: string, [2]: integer, [3]: integer }

---A multiple of 3, so that the base64 of one piece can follow that of another.
local BASE64_PIECE = 3 << 13

---@class profkit.Blob
---@field size integer before compression
---@field private name string
---@field private pieces string[] that are not yet compressed
---@field private compressor fun(pieces: string[]?): string?
---@field private gzip? string
local Blob = {}
Blob.__index = Blob

---A coroutine that is given lists of pieces, and then nothing, for which it returns their gzip.
---@param pieces string[]?
---@return string
local function compress(pieces)
  local compressed = {}
  pk.system.gzip(function(piece)
    table.insert(compressed, piece)
  end, function(write)
    while pieces do
      for _, piece in ipairs(pieces) do
        write(piece)
      end
      pieces = coroutine.yield()
    end
  end)
  return table.concat(compressed)
end

---@param name string
---@return profkit.Blob
function Blob.new(name)
  local blob = { name = name, pieces = {}, size = 0, compressor = coroutine.wrap(compress) }
  return setmetatable(blob, Blob)
end

---@param bytes string
---@return profkit.Slice
function Blob:add(bytes)
  table.insert(self.pieces, bytes)
  self.size = self.size + #bytes
  return { self.name, self.size - #bytes, #bytes }
end

---@param list string[] printable, so without line breaks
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

---Adds a list of texts or of numbers, in which false is a blank. Each distinct value is written once.
---@param list (string|number|false)[]
---@return table
function Blob:list(list)
  local column <close> = pk.column(list)
  local distinct <close>, places = column:distinct()
  local packed, values = self:columns(#list, { place = places }), distinct:list()
  for i, value in ipairs(values) do
    values[i] = type(value) == "string" and pk.text.printable(value) or pk.units.exact(value)
  end
  packed.values = self:lines(values)
  return packed
end

---Starts to compress what has been added, which another thread does while more is made.
function Blob:flush()
  self.compressor(self.pieces)
  self.pieces = {}
end

---Nothing may be added after this.
---@return string
function Blob:compressed()
  if not self.gzip then
    self:flush()
    self.gzip = self.compressor()
  end
  return self.gzip
end

---@param out profkit.Out
function Blob:write(out)
  local gzip = self:compressed()
  out:write(('<script type="text/plain" class="blob" id="%s">'):format(self.name))
  for at = 1, #gzip, BASE64_PIECE do -- the whole would be in memory several times over
    out:write(pk.text.base64(gzip:sub(at, at + BASE64_PIECE - 1)))
  end
  out:write "</script>\n"
end

return Blob
