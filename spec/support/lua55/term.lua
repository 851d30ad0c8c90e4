--- What busted uses of lua-term, which is not built for the tests on Lua 5.5.
return {
  isatty = function()
    return false
  end,
}
