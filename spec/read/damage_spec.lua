--- A quick, seeded pass of what `make fuzz` does at length.

local helper = require "spec.support.helper"
local targets = require "spec.fuzz.targets"

local TRIALS = 40
local NUMBERS = { "-1", "1099511627776", "99999999999999999999", "1e999", "0.5", "" }

local DAMAGES = {
  function(bytes, at)
    return bytes:sub(1, at - 1)
  end,
  function(bytes, at)
    return bytes:sub(1, at - 1) .. string.char(math.random(0, 255)) .. bytes:sub(at + 1)
  end,
  function(bytes, at)
    return bytes:sub(1, at - 1) .. bytes:sub(at + math.random(40))
  end,
  function(bytes, at)
    return bytes:sub(1, at - 1) .. bytes:sub(at):gsub("%d+", NUMBERS[math.random(#NUMBERS)], 1)
  end,
}

describe("damaged input gives a profile or a message", function()
  for target in helper.shell("ls spec/fixtures"):gmatch "[^\n]+" do
    it("for " .. target, function()
      math.randomseed(9)
      for path in
        helper.shell("ls -dp spec/fixtures/" .. target .. "/* | grep -v /$"):gmatch "[^\n]+"
      do
        local bytes = helper.read(path)
        for trial = 1, TRIALS do
          local held, problem =
            pcall(targets[target], DAMAGES[trial % #DAMAGES + 1](bytes, math.random(#bytes)))
          assert.is_true(held, ("%s, trial %d: %s"):format(path, trial, problem))
        end
      end
    end)
  end
end)
