--- What inputs.c runs on each tuning file. One that reads must also apply, merge and read back.
local apply = require("weft.tune.apply")
local file = require("weft.tune.file")
local files = require("weft.files")
local host = require("weft.host")
local library = require("weft.library")

local spec = { op = "recorded", where = "", problem = host.parse_signature("move 4 6:4:20 5:24:4") }
local lib = library.of("fuzzed", { { name = "turn", spec = spec } })
rawset(io, "stderr", io.open("/dev/null", "w"))

---@param path string
local function use(path)
  local tuning = file.read(path)
  local scratch <close> = files.scratch()
  local merged = scratch.path .. "/merged.json"
  file.update(merged, function(into)
    file.merge(into, tuning)
  end)
  assert(pcall(file.read, merged), "what was written does not read back")
  lib.kernels[1].winners, lib.kernels[1].knobs = nil, nil
  apply.to(lib, { tuning = path, machine = "cpu", target = {} })
end

---@param path string
return function(path)
  local ok, problem = xpcall(use, debug.traceback, path)
  assert(ok or type(problem.message) == "string", problem)
end
