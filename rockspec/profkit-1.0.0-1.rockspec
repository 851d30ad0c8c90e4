rockspec_format = "3.0"
package = "profkit"
version = "1.0.0-1"

-- `make rock` makes this archive. To publish, put its address here. `luarocks make` builds the
-- checkout, and does not look at this.
source = { url = "build/profkit-1.0.0.tar.gz" }

description = {
  summary = "Reads profiles of many formats into one model, and answers questions about them",
  license = "MIT",
}

supported_platforms = { "unix" }
dependencies = { "lua >= 5.4, < 5.6", "lpeg >= 1.0", "argparse >= 0.7", "lua-cjson >= 2.1" }
-- The Makefile lists the optional libraries. Each is used if the compiler finds it, unless its
-- switch, such as LIBDW=no, is in the environment.
external_dependencies = {
  ZLIB = { header = "zlib.h", library = "z" },
  ZSTD = { header = "zstd.h", library = "zstd" },
}

build = {
  type = "make",
  -- An earlier build in this checkout may have been for another Lua, or with other libraries.
  build_target = "--always-make all",
  variables = {
    BUILD = "build/rock",
    NEED = "true",
    CFLAGS = "$(CFLAGS) -I$(ZLIB_INCDIR) -I$(ZSTD_INCDIR)",
    LIBDIRS = "$(ZLIB_LIBDIR) $(ZSTD_LIBDIR)",
    LIBFLAG = "$(LIBFLAG)",
    LUA = "$(LUA)",
    LUA_INCDIR = "$(LUA_INCDIR)",
    INST_PREFIX = "$(PREFIX)",
    INST_BINDIR = "$(SCRIPTS_DIR)",
    INST_LIBDIR = "$(LIBDIR)",
    INST_LUADIR = "$(LUADIR)",
  },
  install = { bin = { profkit = "lua/bin/profkit" } },
  copy_directories = { "docs", "examples" },
}
