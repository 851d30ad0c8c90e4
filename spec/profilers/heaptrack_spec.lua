local helper = require "spec.support.helper"
local pk = require "profkit"

describe("the profiler heaptrack", function()
  it("refuses a shell, but not a program whose name only ends like one", function()
    local dir <close> = helper.directory()
    local tool = dir:file("heaptrack", 'LIB_REL_PATH="lib"\nLIBEXEC_REL_PATH="libexec"\n')
    local function plan(path, interpreter)
      local program = { path = path, interpreter = interpreter }
      local run = { command = { path }, program = program, tool = tool, directory = "out" }
      return pk.profilers.heaptrack.plan(run)
    end
    for _, shell in ipairs { "/bin/sh", "bash", "tcsh", "fish", "./start.sh" } do
      assert.matches("only the shell", select(2, plan(shell)))
    end
    assert.matches("is a shell script", select(2, plan("./start", "dash")))
    for _, program in ipairs { "./hash", "ssh", "build/my-cash", "a.out" } do
      assert.equal("out/raw", plan(program).environment.DUMP_HEAPTRACK_OUTPUT)
    end
  end)
end)
