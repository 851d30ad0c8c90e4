-- A small program to record: counts the words of a made-up text.

local Tally = {}
Tally.__index = Tally

function Tally:add(word)
  self.counts[word] = (self.counts[word] or 0) + 1
end

function Tally:commonest()
  local words = {}
  for word in pairs(self.counts) do
    words[#words + 1] = word
  end
  table.sort(words, function(a, b)
    return self.counts[a] > self.counts[b] or self.counts[a] == self.counts[b] and a < b
  end)
  return words[1], self.counts[words[1]]
end

local function sentences(count)
  return coroutine.wrap(function()
    for i = 1, count do
      coroutine.yield(("The item%d goes in box%d on shelf%d"):format(i, i % 100, i % 7))
    end
  end)
end

local tally = setmetatable({ counts = {} }, Tally)
for sentence in sentences(20000) do
  for word in sentence:lower():gmatch "%w+" do
    tally:add(word)
  end
end
print(tally:commonest())
