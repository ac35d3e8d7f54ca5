--- Imports an ONNX model, by running the embedded Python importer.
local fail = require("weft.fail")
local files = require("weft.files")
local host = require("weft.host")
local json = require("dkjson")
local process = require("weft.process")

local model = {}

---@class ImportedNode
---@field name string
---@field op string
---@field entry? string the manifest entry that it went into
---@field verdict? "free"|"stock"|"skipped" what became of it otherwise
---@field reason? string

---@class Imported
---@field manifest string
---@field nodes ImportedNode[]
---@field advice string[]
---@field error? string

--- A `weft` that pip installed sits beside the Python that has its packages.
---@return string
local function python()
  local beside = files.split(host.real_path("/proc/self/exe") or "") .. "/python3"
  return os.getenv("WEFT_PYTHON")
    or host.file_kind(beside) and beside:find("/bin/") and not beside:find("^/usr/") and beside
    or "python3"
end

---@param path string
---@param shapes string[] each as NAME=1x3x640x640
---@return Imported
function model.import(path, shapes)
  local scratch <close> = files.scratch()
  files.unpack("bindings/onnx/", scratch.path)
  local result = scratch.path .. "/result.json"
  process.run_all(
    { { python(), "-B", scratch.path, result, path, table.unpack(shapes) } },
    scratch.path
  )
  local imported = json.decode(assert(files.read(result))) --[[@as Imported]]
  fail.unless(path, not imported.error, imported.error)
  return imported
end

return model
