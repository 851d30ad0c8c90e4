--- The browser, driven through tmux. Figures are worked out by hand, or are the printed command's.

local helper = require "spec.support.helper"
local open_terminal = require "spec.support.terminal"

local STACKS = "main;parse;lex;malloc 30\nmain;parse;node;malloc 40\nmain;draw 25\nmain;parse 5\n"
local SOURCE = "def main():\n    setup()\n    work()\ndef work():\n    x = 1\n    spin(x)\n"
local PLACED =
  "main (app.py:3);work (app.py:6) 9\nmain (app.py:3);work (app.py:5) 2\nmain (app.py:2) 1\n"
local TRACE = [[[
{"ph":"M","name":"thread_name","pid":1,"tid":1,"args":{"name":"early"}},
{"ph":"M","name":"thread_name","pid":1,"tid":2,"args":{"name":"late"}},
{"ph":"X","name":"get","pid":1,"tid":1,"ts":0,"dur":100000},
{"ph":"X","name":"get","pid":1,"tid":1,"ts":100000,"dur":300000},
{"ph":"X","name":"put","pid":1,"tid":2,"ts":800000,"dur":200000}]
]]

--- A terminal in which the browser has opened the file `in`.
local function browse(content, flags, before)
  local terminal = open_terminal()
  terminal.dir:file("in", content)
  terminal:type(("%s ./profkit browse in %s"):format(before or "", flags or ""))
  return terminal
end

--- Leaves, and gives the command that was printed.
local function quit(terminal)
  return terminal:press("q"):expect_shell("\nprofkit "):match ".*\n(profkit [^\n]*)"
end

local function run_in(terminal, command)
  return (
    helper.shell(("cd %s && bash -c %s"):format(terminal.dir.path, helper.quote("./" .. command)))
  )
end

local function assert_restored(terminal)
  assert.equal(
    "0 1 0\n",
    terminal:tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{mouse_any_flag}")
  )
  terminal:type("clear; stty -a | tr -d '\\n' | grep -c ' icanon .* echo '"):expect_shell "^1\n"
end

describe("the browser", function()
  it("shows functions with their callers and callees, and follows them", function()
    local t <close> = browse(STACKS)
    t:expect(
      "> +70 +70.0%% +70 +70.0%% +malloc",
      "40 +40.0%% +node",
      "30 +30.0%% +lex",
      "No callees"
    )
    t:press("Tab", "Enter")
      :expect("> +0 +0.0%% +40 +40.0%% +node", "─ node ─", "40 +40.0%% +parse")
    t:type("/PAR"):expect "Not found"
    t:type("/par"):expect("> +5 +5.0%% +75 +75.0%% +parse", "75 +75.0%% +main")
    t:press("o"):type("total"):expect "function\n> +0 +0.0%% +100 +100.0%% +main"
    assert.equal("profkit top in --sort total", quit(t))
    assert_restored(t)
  end)

  it("filters on the selection, and undoes the last filter or any", function()
    local t <close> = browse(STACKS)
    t:expect "malloc"
    t:press("H"):expect("filters: hide =malloc\n", "> +40 +40.0%% +40 +40.0%% +node")
    t:type("/parse"):press("F"):expect("hide =malloc; focus =parse\n", "75, 75.0%% of 100", "!draw")
    t:type("&ignore lex"):expect "45, 45.0%% of 100"
    t:press("u"):expect("Undid ignore lex", "75, 75.0%% of 100")
    t:press("U", "Enter"):expect("filters: focus =parse\n", "70 +93.3%% +70 +93.3%% +malloc")
    t:type("&nonsense"):expect "There is no filter 'nonsense'"
    assert.equal("profkit top in --focus '=parse'", quit(t))
  end)

  it("has the figures of the command that it prints", function()
    local t <close> = open_terminal(120, 50)
    t:type("./profkit browse examples/profiles/calc.callgrind --hide =main"):expect "callers"
    t:press("Down", "H", "g", "P"):expect "; hide .*; prune "
    local screen = t:expect("q quit", "callers"):gsub("[ >]+", " ")
    local count = 0
    for figures in run_in(t, quit(t) .. " --limit 15"):gmatch "\n *([~%d][^\n]*%%)" do
      assert(screen:find(figures:gsub(" +", " "), 1, true), figures)
      count = count + 1
    end
    assert.equal(15, count)
  end)

  it("opens and closes the call tree and its inverse", function()
    local t <close> = browse(STACKS)
    t:expect "malloc"
    t:press("2")
      :expect("75 +75.0%% +5 +%- parse", "40 +40.0%% +0 +%- node", "30 +30.0%% +0 +%+ lex")
    t:press("j", "Enter"):expect("> +75 +75.0%% +5 +%+ parse\n +25", "!node")
    t:type("/lex"):expect "> +30 +30.0%% +0 +%+ lex"
    t:press("3"):expect("70 +70.0%% +%- malloc\n +40 +40.0%% +%- node")
    assert.matches("^profkit calltree in %-%-inverted", quit(t))
  end)

  it("draws a flame graph to scale, also without colour or UTF-8", function()
    local t <close> = browse(STACKS, "", "LC_ALL=C TERM=vt100")
    t:expect "%-%- malloc %-%-"
    local function box(name, width)
      return "%[" .. name .. (" "):rep(width - #name - 2) .. "%]"
    end
    local screen = t:press("4")
      :expect(box("parse", 60) .. box("draw", 20), box("node", 32) .. box("lex", 24))
    assert.is_nil(screen:find "[\128-\255]")
    t:press("k", "Enter"):expect(box("node", 80), "40 40.0%%, self 0  node", "!draw")
    t:press("F"):expect "filters: focus =node"
  end)

  it("shows source, follows a call, and opens the editor at the line", function()
    local t <close> = browse(PLACED, "", "EDITOR='echo >edited'")
    t.dir:file("app.py", SOURCE)
    t:expect "callers"
    t:press("Enter"):expect("> +9 +75.0%%.* 6 +spin%(x%)", "def main")
    t:press("Tab"):expect "> +2 +16.7%%[^\n]* 5 +x = 1"
    t:press("v", "?"):expect "Filter"
    assert.matches("^%+5 /.*/app.py\n$", helper.read(t.dir:file "edited"))
    t:press("Escape"):expect "x = 1"
    assert.matches("9 +75.0%%[^\n]*app.py:6", run_in(t, quit(t)))
  end)

  it("shows a cost past the end of a file, and says which --source finds a file", function()
    local dir <close> = helper.directory()
    local stacks = ("f (%s:2) 9\nf (%s:50) 1\n"):gsub("%%s", dir:file("app.py", SOURCE))
    local without <close> = browse(stacks)
    without:expect "90.0%%"
    without:press("Enter"):expect("%-%-source%s+/%S+%s+would%s+find%s+it", "!setup")
    local t <close> = browse(stacks, "--source " .. dir.path)
    t:expect "90.0%%"
    t:press("Enter"):expect("90.0%% +2 +setup", "spin%(x%)\n[^\n]*10.0%% +50\n")
  end)

  it("goes to the hottest instruction in one key, and on to the next", function()
    local t <close> =
      browse "positions: instr line\nevents: Ir\nfl=f.c\nfn=f\n0x1000 1 2\n0x1004 2 7\n0x1008 3 1\n"
    t:expect "Ir: 10"
    t:press("a"):expect "> +7 +70.0%% +1004 [^\n]*f.c:2"
    t:press("Tab"):expect "> +2 +20.0%% +1000 "
    t:press("Enter"):expect("No source", "> +2 +20.0%% +1\n")
    t:press("Escape"):expect "1008"
    assert.equal("profkit instructions in --of '=f'", quit(t))
  end)

  it("keeps a range of time or a label, and lists single calls", function()
    local t <close> = browse(TRACE, "--hide nothing")
    t:expect "get"
    t:press("7")
      :expect("early[^\n]* 66.7%% █", "late[^\n]* 33.3%%  +█", "filters: hide nothing")
    -- There are 50 columns of 20 ms, from column 30.
    t:mouse(0, 5, 30):mouse(0, 5, 39, true):expect "0 to 200 ms: 200 ms in all"
    t:press("Enter"):expect("between 0ns..200ms", "200 ms, 33.3%% of 600 ms")
    t:press("u", "l"):type("late"):expect("where_label thread=late", "200 ms, 33.3%% of 600 ms")
    t:press("u", "8", "g"):expect "> +2 +400 ms +100 ms +300 ms +300 ms +300 ms +get"
    t:press("Enter"):expect "> *300 ms +get [^\n]*100ms..400ms"
    t:press("Enter"):expect("between 100ms..400ms", "300 ms +100.0%%")
  end)

  it("compares two sides, and filters both", function()
    local t <close> = open_terminal()
    t.dir:file("old", "main;a 1000\nmain;b 500\n")
    t.dir:file("new", "main;a 1000\nmain;b 2500\nmain;c 7\n")
    t:type("./profkit browse --base old --new new")
      :expect("9 diff", "1,500 → 3,507", ">slower +500 +2,500 +%+2,000")
    t:press("4"):expect "500 → 2,500  b"
    t:press("I", "9"):expect "1,000 → 1,007"
    t:type("sout.htm"):expect "Wrote out.htm"
    assert.matches("1,000 → 1,007", helper.read(t.dir:file "out.htm"))
    assert.equal("profkit diff --base old --new new --ignore '=b'", quit(t))
    t:type("./profkit browse --base old old --new new new"):expect "9 diff"
    t:press("1"):expect "2,500 +71.3%% +2,500 +71.3%% +b"
    assert.matches("2,500 +71.3%% +2,500 +71.3%% +b", run_in(t, quit(t)))
  end)

  it("switches the metric", function()
    local t <close> = browse "events: Ir Dr\nfn=a\n1 10 1\nfn=b\n1 5 3\n"
    t:expect "Ir: 15"
    t:press("m"):type("Dr"):expect("Dr: 4", "3 +75.0%% +b")
    assert.equal("profkit top in --metric Dr", quit(t))
  end)

  it("runs Lua, shows a user's report, and saves", function()
    local t <close> = open_terminal()
    t.dir:file("in", STACKS)
    t.dir:file(
      "twice.lua",
      "return { rows = function(p) return { { name = 'x', n = p.total * 2 } } end }"
    )
    t:type("./profkit browse in --plugin twice.lua"):expect "malloc"
    t:type(":p.total + 1"):expect "\n101\n"
    t:type(":error 'oops'"):expect "oops"
    t:type(":p:focus 'lex'"):expect "filters: focus lex\n"
    t:type(":p = p:hide(function(f) return #f.name == 6 end)")
      :expect "30 +100.0%% +30 +100.0%% +lex"
    t:type(":p:callers 'lex'"):expect("caller +of", "parse +lex")
    t:press("r"):type("twice"):expect "> *60 +x"
    t:type("sout.folded"):expect "Wrote out.folded"
    t:type("sout.folded"):expect "Replace it"
    t:type("n"):type("sout.csv"):expect "Wrote out.csv"
    assert.equal("main;parse;lex 30\n", helper.read(t.dir:file "out.folded"))
    assert.equal("n,name\n60,x\n", helper.read(t.dir:file "out.csv"))
    assert.equal("profkit twice in --focus lex --plugin twice.lua", quit(t))
    t:expect "# The browser also had this Lua"
  end)

  it("follows the mouse and a resize", function()
    local t <close> = browse(STACKS)
    t:expect "malloc"
    t:click(5, 10):expect "> +25 +25.0%% +25 +25.0%% +draw"
    t:click(1, 10):expect "%- parse"
    t:press("4"):expect "▏all"
    t:tmux("resize-window", "-x", "120", "-y", "40")
    t:expect("▏parse" .. (" "):rep(84) .. "▏draw")
    t:tmux("resize-window", "-x", "9", "-y", "3")
    t:press("1", "2", "4", "5", "7", "?", "Escape")
    t:tmux("resize-window", "-x", "80", "-y", "24")
    t:press("C-l", "C-l", "1"):expect "callers"
  end)

  it("shows every view of a profile that filters have emptied", function()
    local t <close> = browse(TRACE, "--focus nothing")
    t:expect "No functions"
    for view = 1, 8 do
      t:press(tostring(view), "j", "Tab", "Right", "Enter", "Left", "G", "F", "i", "q")
      t:type(":" .. view .. " * 111"):expect("\n" .. view * 111 .. "\n", "!%.lua:%d")
    end
  end)

  it("keeps names as text, on the screen and in the command", function()
    local t <close> = browse "main;\27[2J\27kowned\7$(touch x)'é日本 && y 3\nmain 1\n"
    t:expect "\\x1b%[2J\\x1bkowned\\x07$%(touch x%)'é日本 && y"
    t:press("F"):expect "3, 75.0%% of 4"
    assert.matches("3, 75.0%% of 4", run_in(t, quit(t)))
    assert.is_nil(io.open(t.dir:file "x"))
  end)

  it("reads a pipe once, and refuses to mix in a file that has changed", function()
    local t <close> = browse(TRACE)
    t:expect "get"
    helper.shell("touch -t 200001010000 " .. t.dir:file "in")
    t:press("7"):expect "has changed since"
    quit(t)
    t:type("cat in | ./profkit browse -"):expect "callers"
    t:press("8"):expect "2 +400 ms"
  end)

  it("restores the terminal after Ctrl-Z, Ctrl-C, a signal and os.exit", function()
    local t <close> = browse(STACKS)
    t:expect "callers"
    t:press("C-z"):expect_shell "Stopped"
    assert_restored(t)
    t:type("fg"):expect "callers"
    t:type(":while true do end"):expect "Running"
    t:press("C-c"):expect "Interrupted"
    t:press("C-c"):expect_shell()
    assert_restored(t)
    for _, code in ipairs { "os.execute 'kill $PPID'", "os.execute 'kill -HUP $PPID'", "os.exit(3)" } do
      t:type("./profkit browse in"):expect "callers"
      t:type(":" .. code):expect_shell()
      assert_restored(t)
    end
  end)

  it("is p:browse(), which gives the profile as it was left", function()
    local t <close> = open_terminal()
    t.dir:file("in", STACKS)
    t.dir:file("run.lua", "print('left', require('profkit').load('in'):browse():browse().total)")
    t:type("./lua run.lua"):expect "callers"
    t:press("F"):expect "filters"
    t:press("q"):expect("70, 70.0%% of 100", "!filters", "callers")
    t:type("/lex"):press("F", "q"):expect_shell "left%s+30\n"
    assert_restored(t)
  end)

  it("names a report to use when there is no terminal, or a dumb one", function()
    local _, said, status = helper.profkit("browse", "examples/profiles/shop.pstats")
    assert.matches("needs a terminal.* profkit top", said)
    assert.equal(2, status)
    local t <close> = browse(STACKS, "", "TERM=dumb")
    t:expect_shell "cannot browse.*top"
  end)
end)
