--- The manual is true: its examples run, its links lead somewhere, and it leaves no name out.

local helper = require "spec.support.helper"
local pk = require "profkit"

local RUNS = { lua = true, sh = true, console = true }

local PAGES = {}
for path in helper.shell("ls README.md docs/*.md docs/contributing/*.md"):gmatch "[^\n]+" do
  PAGES[#PAGES + 1] = path
end

--- A page's fenced blocks, and the rest of its lines.
local function split(path)
  local blocks, prose, open, number = {}, {}, nil, 0
  for line in io.lines(path) do
    number = number + 1
    local language = line:match "^```(%w*)$"
    if language and not open then
      open = { language = language, line = number }
    elseif language then
      blocks[#blocks + 1], open = open, nil
    else
      table.insert(open or prose, line)
    end
  end
  return blocks, prose
end

--- Runs the files that it is given in one Lua state, and ends the output of each with a form feed.
local RUNNER = [[
  for _, path in ipairs(arg) do
    if path:find "%.sh$" then
      local command = 'unset LD_PRELOAD; PATH="$PWD/bin:$PATH" bash -eo pipefail '
      assert(os.execute(command .. path), path .. " failed")
    else
      dofile(path)
    end
    io.write("\f"):flush()
  end
]]

local function spaced(text)
  return (text:gsub("%s+", " "):match "^ ?(.-) ?$")
end

--- Whether a line is the whole of what follows a -->, where "..." stands for any text.
local function is_expected(line, expected)
  local pattern = spaced(expected):gsub("%p", "%%%0"):gsub(" ?%%%.%%%.%%%. ?", ".*")
  return spaced(line):find("^" .. pattern .. "$") ~= nil
end

--- The code of a block, and the lines that it should print. In a console block, commands follow "$ ".
local function example(block)
  local code, expected = {}, {}
  for _, line in ipairs(block) do
    if block.language ~= "console" then
      code[#code + 1], expected[#expected + 1] = line, line:match "%-%-> (.*)"
    elseif line:find "%S" then
      table.insert(line:find "^%$ " and code or expected, (line:gsub("^%$ ", "")))
    end
  end
  local name = ("line-%d.%s"):format(block.line, block.language == "lua" and "lua" or "sh")
  return {
    name = name,
    line = block.line,
    code = table.concat(code, "\n") .. "\n",
    expected = expected,
  }
end

local function run_blocks(blocks)
  local dir <close> = helper.directory()
  local build = helper.shell("realpath " .. helper.quote(helper.build)):match "[^\n]*"
  -- The wrappers look for the real lua5.4, so they get the PATH as it was.
  local path, names = helper.quote(os.getenv "PATH"), {}
  for name, wrapper in pairs { profkit = "/profkit", ["lua5.4"] = "/lua" } do
    local script = '#!/bin/sh\nPATH=%s exec %s "$@"\n'
    dir:file("bin/" .. name, script:format(path, helper.quote(build .. wrapper)))
  end
  for i, block in ipairs(blocks) do
    names[i] = block.name
    helper.write(dir:file(names[i]), block.code)
  end
  dir:file("run.lua", RUNNER)
  local command = "cp -R examples %s && cd %s && chmod +x bin/* && bin/lua5.4 run.lua %s </dev/null"
  local place = helper.quote(dir.path)
  return helper.shell(command:format(place, place, table.concat(names, " ")))
end

describe("the examples run, and print what they show, in", function()
  it("whole lines", function()
    assert.is_true(is_expected("5\t7 ", "5 7"))
    assert.is_true(is_expected("nil\tx.txt: too big", "nil ... too big"))
    assert.is_false(is_expected("512", "5"))
    assert.is_false(is_expected("1.5", "5"))
  end)

  for _, page in ipairs(PAGES) do
    local blocks = {}
    for _, block in ipairs((split(page))) do
      blocks[#blocks + 1] = RUNS[block.language] and example(block)
    end
    if #blocks > 0 then
      it(page, function()
        local output, said, status = run_blocks(blocks)
        assert.equal(0, status, said)
        local next_output = output:gmatch "([^\f]*)\f"
        for _, block in ipairs(blocks) do
          local printed = assert(next_output())
          local next_line = printed:gmatch "[^\n]+"
          for _, expected in ipairs(block.expected) do
            local failure = ("%s:%d: expected %s in\n%s"):format(
              page,
              block.line,
              expected,
              printed
            )
            repeat
              local line = assert(next_line(), failure)
            until is_expected(line, expected)
          end
        end
      end)
    end
  end
end)

describe("the manual's links", function()
  local function has_heading(path, anchor)
    for _, line in ipairs(select(2, split(path))) do
      local title = line:match "^#+ (.*)"
      if title and title:lower():gsub("[^%w _-]", ""):gsub(" ", "-") == anchor then
        return true
      end
    end
  end

  it("lead to files and headings that exist", function()
    local broken = {}
    for _, page in ipairs { "examples/README.md", table.unpack(PAGES) } do
      local prose = table.concat(select(2, split(page)), "\n"):gsub("`[^`\n]*`", "")
      for link in prose:gmatch "%]%(([^):]*)%)" do
        local file, anchor = link:match "^([^#]*)#?(.*)"
        local path = file == "" and page or page:gsub("[^/]*$", "", 1) .. file
        local exists = pk.system.inspect(path) and (anchor == "" or has_heading(path, anchor))
        broken[#broken + 1] = not exists and page .. ": " .. link or nil
      end
    end
    assert.same({}, broken)
  end)
end)

describe("the manual mentions", function()
  local function assert_mentions(pages, words)
    local text, missing = "", {}
    for page in pages:gmatch "%S+" do
      text = text .. helper.read("docs/" .. page .. ".md")
    end
    for _, word in ipairs(words) do
      local pattern = "[^%w_]" .. word:gsub("%p", "%%%0") .. "[^%w_-]"
      missing[#missing + 1] = not text:find(pattern) and word or nil
    end
    assert.is_true(#words > 0)
    assert.same({}, missing)
  end

  local function keys(prefix, fields)
    local words = {}
    for name in pairs(fields) do
      words[#words + 1] = not name:find "^_" and prefix .. name or nil
    end
    return words
  end

  --- The methods of a class in a source file, but for those that are marked as private.
  local function methods(prefix, module)
    local words, source = {}, helper.read("lua/profkit/" .. module .. ".lua")
    for paragraph in source:gsub("\n\n", "\0"):gmatch "[^\0]+" do
      local name = not paragraph:find "@private" and paragraph:match "function %u%w+:(%a[%w_]*)"
      words[#words + 1] = name and prefix .. name or nil
    end
    return words
  end

  it("every function, method and field of the Lua interface", function()
    local pages = "reference plugins"
    assert_mentions(pages, keys("pk.", pk))
    for _, part in ipairs { "text", "units", "json", "names", "system", "limits" } do
      assert_mentions(pages, keys("pk." .. part .. ".", pk[part]))
    end
    local p = assert(pk.parse "a;b 1\n")
    assert_mentions("reference", keys("p.", p))
    assert_mentions(pages, keys("p:", require("profkit.model.profile").methods))
    assert_mentions(pages, keys("rows:", require("profkit.output.rows").methods))
    assert_mentions(pages, methods("builder:", "model/builder"))
    assert_mentions(pages, methods("out:", "output/out"))
    assert_mentions(pages, methods("sources:", "read/sources"))
    assert_mentions(pages, methods("d:", "compare/diff"))
  end)

  it("every method of the input and its scanners", function()
    assert_mentions("scanners", methods("input:", "read/input"))
    for file in helper.shell("ls lua/profkit/read/scanners"):gmatch "([%w_]+)%.lua" do
      assert_mentions("scanners", { "input:scan_" .. file })
    end
    for _, scanner in ipairs { "json", "spans" } do
      assert_mentions("scanners", methods(scanner .. ":", "read/scanners/" .. scanner))
    end
  end)

  it("every format, filter, report and option", function()
    assert_mentions("formats", keys("## ", pk.parsers))
    assert_mentions("reference", keys("### p:", pk.filters))
    assert_mentions("reference", keys("### ", pk.reports))
    local reference = helper.read "docs/reference.md"
    for name, report in pairs(pk.reports) do
      local section = reference:match("\n### " .. name .. "\n(.-)\n##")
      for option, declared in pairs(report.options or {}) do
        assert(declared.hidden or section:find("`" .. option .. "`"), name .. ": " .. option)
      end
    end
    for _, filter in pairs(pk.filters) do
      if filter.options then
        assert_mentions("reference", keys("", filter.options))
      end
    end
    assert_mentions("recording", keys("`", require("profkit.record.settings").declared))
  end)

  it("every selector, in the words of the help", function()
    for _, form in ipairs(require("profkit.base.selector").FORMS) do
      local shown = form[1]:find '^"' and "`" .. form[1]:gsub("|", "\\|") .. "`" or form[1]
      assert.matches(
        ("| %s | %s |"):format(shown, form[2]),
        helper.read "docs/reference.md",
        1,
        true
      )
    end
  end)

  it("every flag", function()
    local flags = {}
    for _, command in ipairs { "record", "repl", "diff", "check", "top" } do
      for flag in helper.profkit(command, "--help"):gmatch "%-%-%l[%l-]*" do
        flags[#flags + 1] = flag
      end
    end
    for _, report in pairs(pk.reports) do
      for option, declared in pairs(report.options or {}) do
        flags[#flags + 1] = not declared.hidden and "--" .. option:gsub("_", "-") or nil
      end
    end
    assert_mentions("command", flags)
  end)
end)
