--- The rockspec agrees with the module. spec/install.sh installs it.

local helper = require "spec.support.helper"
local pk = require "profkit"

describe("the rockspec", function()
  it("has the module's version in its name, its text and its archive's name", function()
    local path = helper.shell("ls rockspec/*.rockspec"):match "^(.*)\n$"
    local rockspec = {}
    assert(loadfile(path, "t", rockspec))()
    assert.equal(pk.version, rockspec.version:match "^(.*)%-%d+$")
    assert.equal(("rockspec/profkit-%s.rockspec"):format(rockspec.version), path)
    assert.equal(("profkit-%s.tar.gz"):format(pk.version), rockspec.source.url:match "[^/]*$")
    assert.equal(("profkit %s\n"):format(pk.version), (helper.profkit "--version"))
  end)
end)
