--- The prompt: what entries do, what Tab offers, and its keys in a real terminal.

local complete = require "profkit.cli.repl.completion"
local helper = require "spec.support.helper"
local open_terminal = require "spec.support.terminal"
local pk = require "profkit"

local STACKS =
  'main;scan;scan_word 3\nmain;größe 2\nmain;ns::Tree::insert 1\nmain;say "hi"\\\27 1\n'

describe("an entry", function()
  local function session(lines)
    local dir <close> = helper.directory()
    local command = helper.command("repl", dir:file("p", STACKS))
    local output, said = helper.shell(command .. " < " .. dir:file("in", lines))
    return output:match "Ctrl%-D leaves%.\n(.*)", said
  end

  it("keeps its outermost locals, which closures share, and the last result", function()
    local output, said = session [[
local n <const>, unset = 1
local count = 0; local function bump() count = count + n end
bump() bump()
count
_ * 21
do local inner = 1 end local text = "local x" -- local y
inner, text, unset
local count
count
local file <close> = setmetatable({}, { __close = function() print "closed" end })
]]
    assert.equal("2\n42\nnil\tlocal x\tnil\nnil\nclosed\n", output, said)
  end)

  it("prints a plain table as Lua, however it is made", function()
    local output = session [[
{ 1, "a\n\27", x = { y = true }, ["a b"] = p, [false] = 0 }
t = {} t.t = t
t
{ { a = 1 }, 2 }
pk.list(1000, 0)
]]
    local lines = output:gmatch "[^\n]+"
    assert.equal(
      '{ 1, "a\\n\\x1b", ["a b"] = <profkit.Profile>, x = { y = true }, [false] = 0 }',
      lines()
    )
    assert.equal("{ t = <cycle> }", lines())
    assert.equal("{ { a = 1 }, 2 }", lines())
    assert.matches("%.%.%. 900 more,\n}\n$", output)
  end)

  it("is told the name that it may have meant", function()
    local _, said =
      session 'p:focus("scan"):tpo()\np.totl\nprnt(1)\np:top():srot "name"\npk.laod "x"\np.duration\n'
    local meant = {}
    for line in said:gmatch "[^\n]+" do
      table.insert(meant, line:match "did you mean '(.*)'%?$" or line)
    end
    assert.same({ "top", "total", "print", "sort", "load" }, meant)
  end)

  it("may ask for help without quotes", function()
    assert.equal((pk.help "p:top" .. "\n"):rep(2), (session "help p:top\nhelp(p:top)\n"))
  end)
end)

describe("Tab", function()
  local function fail()
    error "this ran"
  end
  local runs = 0
  local environment = setmetatable({
    pk = pk,
    help = pk.help,
    p = assert(pk.parse(STACKS)),
    calc = assert(pk.load "examples/profiles/calc.perf.gz"),
    list = { { field = 1 } },
    effect = function()
      runs = runs + 1
    end,
    trap = setmetatable({}, { __index = fail, __pairs = fail, __len = fail }),
  }, { __index = _G })

  --- The line after Tab, or else the words that are listed.
  local function tab(line, after)
    local erased, inserted, listing = complete(environment, line, after or "", 80)
    return listing and listing:gsub("%s+", " "):gsub(" $", "")
      or line:sub(1, utf8.offset(line, -(erased or 0), #line + 1) - 1) .. (inserted or "")
  end

  -- The part in <> is what it adds.
  for _, case in ipairs {
    'p:focus("scan"):to<p>',
    'p:focus "scan":hide "x":top(3):wh<ere>',
    "p:calltree { depth = 2 }:gr<oup_by>",
    'assert(pk.load "x"):callt<ree>',
    "pk.diff(p, p):ver<dict>",
    'pk.runs("d"):focus("x"):ea<ch>',
    "p:rewr<ite>",
    "p.unf<iltered_total>",
    "pk.lo<ad>",
    "pk.reports.callt<ree>",
    "list[1].fi<eld>",
    "x = 1 + eff<ect>",
    '("x"):up<per>',
    'p:focus "ma<in">',
    "p:focus('=scan_<word'>",
    'p:hide("x"):callers("main || gr<öße">',
    'p:focus { "main", "scan_<word">',
    'p:match "main;...;scan_<word">',
    'p:lines { of = "ma<in">',
    'p:focus "say< \\"hi\\"\\\\\\x1b">',
    'calc:top():where "module=/srv/app/c<alc/calc">',
    'calc:use "cp<u-clock">',
    'calc:top(3, { metrics = { "cp<u-clock">',
    'calc:split "thr<ead">',
    'p:top():render "qu<ickfix">',
    'calc:where_label "thr<ead=>',
    'calc:where_label "tid=3942<">',
    'calc:timeline { by = "thr<ead">',
    'p:group "dir<ectory">',
    'p:report "spee<dscope">',
    'p:report("calltree", { inv<erted = >',
    'p:write("x.svg", { tit<le = >',
    "p:functions { limit = 3, so<rt = >",
    'p:functions { sort = "total_<per_call">',
    'p:top():sort "to<tal">',
    'p:top():sort("self", "asc<ending">',
    'p:top():render "mark<down">',
    'pk.load "exam<ples/>',
    'pk.load("examples/profiles/calc.callg<rind">',
    'pk.load("x", { parser = "callg<rind">',
    'pk.record(f, { mode = "sa<mple">',
    'help "fold_r<ecursion">',
    'print "ma<>',
    "nothing:to<>",
  } do
    it("completes " .. case, function()
      local typed, added = case:match "^(.*)<(.*)>$"
      assert.equal(typed .. added, tab(typed))
    end)
  end

  it("lists the candidates when they differ, the costliest functions first", function()
    assert.equal("callees callers callgrind calltree", tab "p:call")
    assert.equal("depth inverted threshold", tab "p:calltree { ")
    assert.matches("^main scan", tab 'p:focus "')
  end)

  it("finds a name by a part of it, and closes a string only once", function()
    assert.equal('p:focus "=ns::Tree::insert"', tab 'p:focus "=inse')
    assert.equal('p:focus("main', tab('p:focus("ma', '")'))
  end)

  it("runs nothing", function()
    assert.equal("effect():to", tab "effect():to")
    assert.equal("p:focus(effect()):top", tab "p:focus(effect()):to")
    assert.equal("trap.a.b", tab "trap.a.b")
    assert.equal("trap.", tab "trap.")
    assert.equal(0, runs)
  end)

  it("lists no more than a few lines", function()
    local stacks = {}
    for i = 1, 500 do
      stacks[i] = ("f%03d 1\n"):format(i)
    end
    local _, _, listing = complete({ p = pk.parse(table.concat(stacks)) }, 'p:focus "f', "", 80)
    assert.equal(
      500,
      select(2, listing:gsub("f%d+", "")) + tonumber(listing:match "and (%d+) more$")
    )
    assert.equal(16, select(2, listing:gsub("\n", "")))
  end)
end)

describe("in a terminal, the prompt", function()
  local EMPTY = "\nprofkit>%s*$"

  local function start(terminal, before)
    terminal.dir:file("in", STACKS)
    local command = "clear; HOME=$PWD XDG_STATE_HOME= %s ./profkit repl in"
    terminal:type(command:format(before or "")):expect("Ctrl%-D leaves", EMPTY)
    return terminal
  end

  it("edits a line, and completes", function()
    local terminal <close> = start(open_terminal(80, 50), "LC_ALL=C")
    terminal:press("* 70 junk", "C-w", "Home", "x6 ", "C-a", "DC", "End", "+ 1", "Enter")
    terminal:expect("profkit> 6 %* 70 %+ 1\n421\n", EMPTY)
    terminal
      :press('p:focus("scan"):to', "Tab", "()[1].na")
      :expect 'focus%("scan"%):top%(%)%[1%]%.na%s*$'
    terminal:press("me", "Enter"):expect("\nscan_word\n", EMPTY)
    terminal
      :press("p:call", "Tab")
      :expect "\ncallees +callers +callgrind +calltree\nprofkit> p:call%s*$"
    terminal:press("C-u", 'p:focus "röß', "Tab", ".total * 111", "Enter")
    terminal:expect 'p:focus "größe".total %* 111\n222\n'
  end)

  it(
    "gives up a line, an entry or a question on Ctrl-C, and leaves the terminal as it was",
    function()
      local terminal <close> = open_terminal(80, 50)
      terminal:type("stty -g > before"):expect_shell()
      start(terminal):press("os.exit()", "C-c"):expect("!os%.exit", "profkit>\nprofkit>%s*$")
      terminal:type("if true then"):expect "%.%.%.%s*$"
      terminal:press("C-c"):expect(EMPTY)
      terminal:type('print("sp" .. "in") while true do end'):expect "\nspin\n"
      terminal:press("C-c"):expect("interrupted\n", EMPTY)
      terminal:press("C-d"):expect_shell()
      terminal:type('stty -g | cmp - before; echo "same $?"'):expect "same 0"
    end
  )

  it("keeps its history for the next time, where only the user can read it", function()
    local terminal <close> = start(open_terminal(80, 50))
    terminal:type("111 * 2"):expect("\n222\n", EMPTY)
    terminal:press("Up", "Enter"):expect("\n222\n.*\n222\n", EMPTY)
    terminal:type("111 * 3"):expect("\n333\n", EMPTY)
    terminal:type("os.exit()"):expect_shell()
    local state = terminal.dir.path .. "/.local/state/profkit"
    assert.equal("111 * 2\n111 * 3\nos.exit()\n", helper.read(state .. "/history"))
    assert.equal("700\n600\n", (helper.shell(("stat -c %%a %s %s/history"):format(state, state))))
    terminal:type("clear"):expect_shell "!profkit"
    start(terminal):press("Up", "Up", "0", "Enter"):expect("\n3330\n", EMPTY)
    terminal:press("C-r", "exit"):expect "os%.exit%(%)"
  end)

  it("reads plain lines where it cannot edit, and says why an arrow does nothing", function()
    local terminal <close> = open_terminal()
    terminal:type("./profkit repl | cat"):expect(EMPTY)
    terminal:press("Up", "Enter"):expect("the arrow keys need", "!binary chunk")
    terminal:type("111 * 2"):expect "222\n"
  end)
end)
