--- weft gen, weft build and the hidden weft stock.
local compile = require("weft.compile")
local cuda = require("weft.gpu.cuda")
local fail = require("weft.fail")
local files = require("weft.files")
local load = require("weft.input.load")
local opencl = require("weft.gpu.opencl")
local sources = require("weft.emit.sources")
local standalone = require("weft.emit.standalone")
local targets = require("weft.target.all")

local generate = {}

local GPU_SOURCES = { cuda = cuda.sources, opencl = opencl.sources }

---@class GenerateOptions: InputOptions
---@field output string
---@field target string[]
---@field standalone? boolean

--- Portable C is always there, for CPUs that have none of the others.
---@param names string[]
---@return table<string, boolean>
function generate.chosen(names)
  local chosen = { portable = true }
  for _, target in ipairs(#names == 0 and targets or {}) do
    chosen[target.name] = true
  end
  for _, name in ipairs(names) do
    chosen[name] = true
  end
  return chosen
end

---@param options GenerateOptions
function generate.gen(options)
  local lib, isas, sets = load.library(options), {}, {}
  if options.standalone then
    files.replace(options.output, standalone.of(lib, options.target))
    return
  end
  for _, name in ipairs(options.target) do
    if GPU_SOURCES[name] then
      local contents, notes = GPU_SOURCES[name](lib)
      table.insert(sets, contents)
      for _, note in ipairs(notes) do
        fail.note("%s: %s", name, note)
      end
    else
      table.insert(isas, name)
    end
  end
  local all = (#sets == 0 or #isas > 0) and sources.of(lib, generate.chosen(isas)) or {}
  for _, contents in ipairs(sets) do
    for name, content in pairs(contents) do
      all[name] = content
    end
  end
  files.replace(options.output, all)
end

---@param options GenerateOptions
function generate.build(options)
  files.check_replaceable(options.output, options.inputs)
  local lib = load.library(options)
  local folder = files.split(options.output)
  files.make_folders(folder)
  compile.library(lib, generate.chosen(options.target), folder, function(built)
    return fail.unless("cannot write " .. options.output, os.rename(built, options.output))
  end)
end

---@param options GenerateOptions
function generate.stock(options)
  local kernel = { name = "stock", symbol = "weft_stock", tier = "stock", numbers = {} }
  local lib = { name = "stock", functions = {}, kernels = { kernel }, by_signature = {} }
  files.replace(options.output, sources.of(lib, generate.chosen(options.target)))
end

return generate
