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
---@field label? string its name in that entry, which equal nodes share
---@field verdict? "free"|"stock"|"skipped" what became of it otherwise
---@field reason? string

---@class Imported
---@field manifest string
---@field nodes ImportedNode[]
---@field advice string[]
---@field unused_pins string[] the names among the pins that are not its inputs
---@field rewritten? string the model with custom nodes, if that was asked for
---@field changes? string[] what became of each chain in it, and then a summary
---@field error? string

--- WEFT_PYTHON, or the Python beside a `weft` that pip installed, or the one on the PATH.
---@return string
local function python()
  local chosen = os.getenv("WEFT_PYTHON") or ""
  if chosen ~= "" then
    return chosen
  end
  local beside = files.split(host.real_path("/proc/self/exe") or "") .. "/python3"
  -- A `weft` in /usr/bin came from a system package, and its user may have a virtual environment.
  local is_system = beside == "/usr/bin/python3"
  return not is_system and host.file_kind(beside) == "file" and beside or "python3"
end

---@param path string
---@param shapes string[] each as NAME=1x3x640x640, or "--shared" to allow pins for other models
---@param rewrite? string where a model with custom nodes is to go; the caller writes it
---@return Imported
function model.import(path, shapes, rewrite)
  local scratch <close> = files.scratch()
  files.unpack("bindings/onnx/", scratch.path)
  local result = scratch.path .. "/result.json"
  local command = { python(), "-B", scratch.path, result, path, table.unpack(shapes) }
  command[#command + 1] = rewrite and "--rewrite=" .. files.split(rewrite)
  process.run_all({ command }, scratch.path)
  local answer = fail.unless(command[1], files.read(result), "it wrote no result; is it Python?")
  local imported = json.decode(answer) --[[@as Imported]]
  fail.unless(path, not imported.error, imported.error)
  imported.rewritten = files.read(scratch.path .. "/result.onnx")
  return imported
end

return model
