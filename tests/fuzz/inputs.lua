--- What inputs.c runs on each manifest or recording. A failure must be the user's to fix.
local host = require("weft.host")
local load = require("weft.input.load")

-- The fuzzer has its own hook and its own clock, and cannot wait for 256 MiB to fill.
local limit = host.limit
rawset(debug, "sethook", function() end)
host.limit = function(bytes)
  limit(bytes and 4 << 20)
end

-- Searching the headers for names that are taken would be most of each run.
host.resources = {}

---@param path string
return function(path)
  local options = { inputs = { path }, shape = {}, name = "fuzzed" }
  local ok, problem = xpcall(load.library, debug.traceback, options)
  assert(ok or type(problem.message) == "string", problem)
end
