--- Checks that a JSON format survives the ways in which files are saved, and damaged.

local assert = require "luassert"
local helper = require "spec.support.helper"
local pk = require "profkit"

local saved = {}

--- Each way of saving the text gives the same stacks as the text itself.
function saved.check_variants(text, format)
  local clean = helper.folded(assert(pk.parse(text)))
  local dir <close> = helper.directory()
  local variants = {
    crlf = text:gsub("\n", "\r\n"),
    bom = "\xef\xbb\xbf" .. text,
    blank = "\n\n  " .. text .. "\n\n",
    utf16 = "\xff\xfe" .. text:gsub(".", "%0\0"),
    gzip = helper.gzip(text),
    chatter = "[1] 4242\n$ cat profile.json\n" .. text,
  }
  for name, variant in pairs(variants) do
    local pipe <close> = assert(io.popen("unset LD_PRELOAD; cat " .. dir:file(name, variant)))
    local profile = assert(pk.load(pipe))
    assert.same({ format, clean }, { profile.format, helper.folded(profile) }, name)
    assert.equal(name == "chatter" and 1 or 0, #profile.warnings, name)
  end
end

--- Wherever the text is cut off, the result is a warning, or a message that says so.
function saved.check_cuts(text, format)
  for size = 1, #text:gsub("%s+$", "") - 1 do
    local profile, message = pk.parse(text:sub(1, size), { parser = format })
    assert.matches("cut off", profile and table.concat(profile.warnings, "\n") or message)
  end
end

--- Whichever bytes are changed, the result is a profile, or a message that is not Lua's own.
function saved.check_damage(text, format)
  local pieces = { "null", "[]", "{}", '"x"', "-1", "0.5", "1e300", "NaN", "true", "[[1]]", "0" }
  local values = {}
  for first, after in text:gmatch '[:,[]()[%d"][^,:%]}]*()[,%]}]' do
    values[#values + 1] = { first, after }
  end
  math.randomseed(7)
  for round = 1, 600 do
    local first, after = table.unpack(values[math.random(#values)])
    local piece = pieces[math.random(#pieces)]
    if round % 3 == 0 then
      first = math.random(#text)
      after, piece = first + 1, string.char(math.random(0, 255))
    end
    local damaged = text:sub(1, first - 1) .. piece .. text:sub(after)
    local profile, message = pk.parse(damaged, { parser = format })
    if not profile then
      assert.matches("^%(text%)", message)
      assert.is_nil(message:match "%.lua:%d+:.*", damaged)
    end
  end
end

return saved
