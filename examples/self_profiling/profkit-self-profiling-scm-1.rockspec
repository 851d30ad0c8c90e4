rockspec_format = "3.0"
package = "profkit-self-profiling"
version = "scm-1"

-- `luarocks make` builds this directory, and does not look at this.
source = { url = "git+file://." }

description = { summary = "Lets profkit read traces of the JS Self-Profiling API", license = "MIT" }
dependencies = { "profkit" }

-- The module's name is all that profkit needs to find it.
build = { type = "builtin", modules = { ["profkit.parsers.self_profiling"] = "self_profiling.lua" } }
