--- Reads a command's inputs, each a manifest, a model or a recording, into one library.
local apply = require("weft.tune.apply")
local fail = require("weft.fail")
local files = require("weft.files")
local host = require("weft.host")
local library = require("weft.library")
local manifest = require("weft.input.manifest")
local model = require("weft.input.model")

local load = {}

---@class InputOptions: TuningOptions
---@field inputs string[]
---@field shape string[]
---@field name? string
---@field output? string

--- A recording has a signature on each line. Its entries are named after their signatures.
---@param path string
---@param source string
---@param seen table<string, true>
---@return Entry[]
local function read_recording(path, source, seen)
  local entries, number = {}, 0
  for line in source:gsub("\r\n?", "\n"):gmatch("[^\n]*") do
    number = number + 1
    if line:find("^%s*[^%s#]") then
      local where = path .. ":" .. number
      local problem = fail.unless(where, host.parse_signature(line))
      if not seen[problem.signature] then
        seen[problem.signature] = true
        local hash = 0xcbf29ce484222325
        for _, byte in ipairs({ problem.signature:byte(1, -1) }) do
          hash = (hash ~ byte) * 0x100000001b3
        end
        local name = ("%s_%012x"):format(problem.signature:match("%a+"), hash >> 16)
        table.insert(
          entries,
          { name = name, spec = { op = "recorded", where = where, problem = problem } }
        )
        library.check_count(entries)
      end
    end
  end
  table.sort(entries, function(a, b)
    return a.name < b.name
  end)
  return entries
end

--- A file's name, less its folder and extension, as a C identifier.
---@param path string
---@return string
local function identifier(path)
  local _, name = files.split(path)
  return (name:gsub("%.[^.]*$", ""):gsub("[^%w_]+", "_"):gsub("^%d", "_%0"):gsub("^$", "_"))
end

--- Each pin goes to the models that have that input, and one that none has is an error.
---@param path string
---@param options InputOptions
---@param models integer among the inputs
---@param misses table<string, integer> for each pin, how many models have lacked its input
---@return Entry[]
local function read_model(path, options, models, misses)
  local several, arguments = models > 1, table.move(options.shape, 1, #options.shape, 1, {})
  arguments[#arguments + 1] = several and "--shared" or nil
  local imported = model.import(path, arguments)
  for _, name in ipairs(imported.unused_pins) do
    misses[name] = (misses[name] or 0) + 1
    fail.unless("--shape " .. name, misses[name] < models, "none of the models has this input")
  end
  for _, line in ipairs(imported.advice) do
    fail.note("%s: %s", path, line)
  end
  local entries = manifest.read(path, imported.manifest)
  for _, entry in ipairs(several and entries or {}) do
    entry.name = identifier(path) .. "_" .. entry.name
  end
  return entries
end

---@param path string
---@return boolean
local function is_model(path)
  return path:lower():find("%.onnx$") ~= nil
end

---@param options InputOptions
---@return Library
function load.library(options)
  local name = options.name or identifier(options.inputs[1])
  fail.unless("--name", name:find("^[%a_][%w_]*$"), name .. " is not a C identifier")
  local models, entries, recorded, misses = 0, {}, {}, {}
  for _, path in ipairs(options.inputs) do
    models = models + (is_model(path) and 1 or 0)
  end
  fail.unless(
    "--shape",
    models > 0 or #options.shape == 0,
    "it pins a model's input, and no input is a model"
  )
  for _, path in ipairs(options.inputs) do
    local more
    if is_model(path) then
      more = read_model(path, options, models, misses)
    else
      local source = files.read_text(path)
      local uncommented = ("\n" .. source):gsub("\n[ \t]*#[^\n]*", "")
      local is_manifest = path:lower():find("%.lua$") or uncommented:find("%f[%w]return%f[%W]")
      more = is_manifest and manifest.read(path, source) or read_recording(path, source, recorded)
    end
    table.move(more, 1, #more, #entries + 1, entries)
  end
  local lib = library.of(name, entries, not options.name)
  if options.tuning and options.output and host.file_kind(options.output) == "file" then
    files.check_replaceable(options.output, { options.tuning })
  end
  apply.to(lib, options)
  return lib
end

return load
