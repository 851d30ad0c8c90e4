--- Adds `p:browse`. Most runs load this file, so the browser itself is loaded only when it is called.

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

---@class profkit.BrowseOptions
---@field source? string the directory that source files are read from
---@field source_map? string|string[] each FROM=TO: paths under FROM are looked for under TO
---@field symbols? string a directory in which to look for binaries first

---Opens the browser in the terminal, and gives the profile as it was left there.
---@param options profkit.BrowseOptions?
---@return profkit.Profile
function Profile:browse(options)
  local declared =
    { source = { argument = "DIR" }, source_map = { many = true }, symbols = { argument = "DIR" } }
  options = require("profkit.base.options").resolve("browse", declared, options)
  require("profkit.cli.browse.screen").check "p:top(), p:calltree() or p:lines()"
  local session = require("profkit.cli.browse.session").new(function()
    return { new = { self } }
  end, {}, {})
  require("profkit.cli.browse.browser").new(session, options):run()
  return session.profile
end
