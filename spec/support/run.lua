--- Runs busted in this interpreter, whichever Lua the `busted` command is tied to.
package.path = "./?.lua;" .. package.path
require "busted.runner" { standalone = false }
