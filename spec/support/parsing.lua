--- What the parsers' specs share: fixtures, plain views of a profile, and the checks that every
--- text format must pass.

local assert = require "luassert"
local helper = require "spec.support.helper"
local pk = require "profkit"

local parsing = {}

function parsing.fixture(path)
  return helper.read("spec/fixtures/" .. path)
end

--- Replaces text that must be there, with no patterns.
function parsing.edited(text, old, new)
  local first, last = text:find(old, 1, true)
  assert(first, "no " .. old)
  return text:sub(1, first - 1) .. new .. text:sub(last + 1)
end

--- A profile that is detected as `format` and has no warnings.
function parsing.clean(format, text)
  local profile = assert(pk.parse(text))
  assert.equal(format, profile.format)
  assert.same({}, profile.warnings)
  return profile
end

--- The message for a text that must be refused.
function parsing.refusal(format, text)
  local profile, message = pk.parse(text, { parser = format, name = "x" })
  assert.is_nil(profile)
  return message
end

--- Parses text with a function of (input, builder).
function parsing.with(text, action, metrics)
  pk.parsers.trial = {
    parse = function(input)
      local builder = pk.builder { metrics = metrics }
      action(input, builder)
      return builder:finish()
    end,
  }
  local profile, problem = pk.parse(text, { parser = "trial" })
  pk.parsers.trial = nil
  return profile, problem
end

--- Drops the noise of summed fractions.
function parsing.rounded(value)
  return math.type(value) == "float" and tonumber(("%.9g"):format(value)) or value
end

--- Rows by name, each as the list of these fields, with false for one that is unknown.
function parsing.figures(rows, ...)
  local fields, named = { ... }, helper.by_name(rows)
  for name, row in pairs(named) do
    local values = {}
    for i, field in ipairs(fields) do
      values[i] = parsing.rounded(row[field]) or false
    end
    named[name] = #fields == 1 and values[1] or values
  end
  return named
end

--- Self cost by the value of a label, or by source line as "file:line" if the key is nil.
function parsing.costs_by(profile, key)
  local costs = {}
  for sample in profile:samples() do
    local group = key and sample.labels[key]
      or not key and sample.line and ("%s:%d"):format(sample.file, sample.line)
      or "none"
    costs[group] = sample.cost ~= 0 and parsing.rounded((costs[group] or 0) + sample.cost)
      or costs[group]
  end
  return costs
end

local function outline(profile)
  local lines = {}
  for i, row in ipairs(profile:functions()) do
    lines[i] = { row.name, row.file, row.module, row.self, row.total, row.calls }
  end
  return lines
end

local function utf16(text)
  local units = { "\xff\xfe" }
  for _, code in utf8.codes(text) do
    units[#units + 1] = ("<I2"):pack(code)
  end
  return table.concat(units)
end

--- Checks that a text means the same however it was saved. With `needs_newline`, only its last
--- newline shows that it is whole, so there is a warning without that.
function parsing.check_saved_forms(format, text, needs_newline)
  local expected = outline(parsing.clean(format, text))
  local windows = text:gsub("\r?\n", "\r\n")
  for _, form in ipairs {
    windows,
    "\xef\xbb\xbf" .. text,
    utf16(windows),
    "\n\n" .. text .. "\n\n\n",
    helper.gzip(text),
  } do
    assert.same(expected, outline(parsing.clean(format, form)))
  end
  local trimmed = assert(pk.parse(text:match "^(.*%S)"))
  assert.same({ format, expected }, { trimmed.format, outline(trimmed) })
  assert.equal(needs_newline and 1 or 0, #trimmed.warnings)
  local after_chatter = assert(pk.parse("$ make profile\nwarning: no symbols found\n" .. text))
  assert.equal(format, after_chatter.format)
  assert.same(expected, outline(after_chatter))
  assert.matches(
    "skipped the text above the data, from '%$ make profile'",
    after_chatter.warnings[1]
  )
end

--- Cuts a text off at every byte. Each part must give a message that names the file, or a profile
--- that costs no more than the whole; `is_noticed(part)` says if less must come with a warning.
function parsing.check_cuts(format, text, is_noticed)
  local whole = assert(pk.parse(text, { parser = format }))
  for size = 0, #text - 1 do
    local part = text:sub(1, size)
    local profile, message = pk.parse(part, { parser = format, name = "x" })
    if not profile then
      assert(
        message:find "^x:" and not message:find "%.lua:" and not message:find "attempt to",
        message
      )
    else
      assert(profile.total <= whole.total * (1 + 1e-9), part)
      local is_less = profile.total < whole.total * (1 - 1e-9)
      assert(profile.warnings[1] or not (is_less and is_noticed(part)), "no warning for:\n" .. part)
    end
  end
end

function parsing.always()
  return true
end

return parsing
