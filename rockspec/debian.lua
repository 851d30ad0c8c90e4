-- A LuaRocks configuration for using Debian's packages of the dependencies, with no rocks server.
rocks_provided = { lpeg = "1.0.2-1", argparse = "0.7.1-1", ["lua-cjson"] = "2.1.0-1" }
