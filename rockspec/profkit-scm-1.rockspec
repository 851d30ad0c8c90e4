rockspec_format = "3.0"
package = "profkit"
version = "scm-1"

-- `luarocks make` builds the checkout, and does not look at this.
source = { url = "git+file://." }

description = {
  summary = "Reads profiles of many formats into one model, and answers questions about them",
  license = "MIT",
}

dependencies = { "lua >= 5.4, < 5.6", "lpeg >= 1.0", "argparse >= 0.7", "lua-cjson >= 2.1" }
-- The Makefile lists the optional libraries. Each is used if the compiler finds it, unless its
-- switch, such as LIBDW=no, is in the environment.
external_dependencies = { ZLIB = { header = "zlib.h" }, ZSTD = { header = "zstd.h" } }

build = {
  type = "make",
  build_target = "module",
  variables = {
    BUILD = "build/rock",
    NEED = "true",
    CFLAGS = "$(CFLAGS) -I$(ZLIB_INCDIR) -I$(ZSTD_INCDIR)",
    LIBFLAG = "$(LIBFLAG)",
    LUA_INCDIR = "$(LUA_INCDIR)",
    INST_LIBDIR = "$(LIBDIR)",
    INST_LUADIR = "$(LUADIR)",
  },
  install = { bin = { profkit = "lua/bin/profkit" } },
  copy_directories = {},
}
