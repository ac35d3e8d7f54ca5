--- What inputs.c runs on each file. Only a failure that is the user's to fix may come of it.
local host = require("weft.host")
local load = require("weft.input.load")

-- The fuzzer has its own hook and its own clock, and cannot wait for 256 MiB to fill.
local limit = host.limit
rawset(debug, "sethook", function() end)
host.limit = function(bytes)
  limit(bytes and 4 << 20)
end

---@param path string
return function(path)
  local ok, problem = xpcall(load.library, debug.traceback, { inputs = { path }, shape = {} })
  assert(ok or type(problem.message) == "string", problem)
end
