--- busted's plain output, closed by a line that any CI can count.
return function(options)
  local handler = require "busted.outputHandlers.plainTerminal"(options)
  require("busted").subscribe({ "exit" }, function()
    local failed = handler.failuresCount + handler.errorsCount
    print(("%d passed, %d failed"):format(handler.successesCount, failed))
    assert(handler.successesCount + failed > 0, "no test ran")
    return nil, true
  end)
  return handler
end
