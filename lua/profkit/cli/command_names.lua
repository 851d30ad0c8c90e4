--- The words that are commands and not reports. Each is the module profkit.cli.NAME: a function
--- from arguments to an exit status.

return { "record", "browse", "diff", "check", "trend", "repl", "agent", "completion", "help" }
