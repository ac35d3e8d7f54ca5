--- weft gen, weft build and the hidden weft stock.
local compile = require("weft.compile")
local fail = require("weft.fail")
local files = require("weft.files")
local load = require("weft.input.load")
local sources = require("weft.emit.sources")
local targets = require("weft.target.all")

local generate = {}

---@class GenerateOptions: InputOptions
---@field output string
---@field target string[]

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
  files.replace(options.output, sources.of(load.library(options), generate.chosen(options.target)))
end

---@param options GenerateOptions
function generate.build(options)
  files.check_replaceable(options.output, options.inputs)
  local lib = load.library(options)
  local folder = files.split(options.output)
  files.make_folders(folder)
  local scratch <close> = files.scratch(folder)
  local built = compile.library(lib, generate.chosen(options.target), scratch.path)
  fail.unless("cannot write " .. options.output, os.rename(built, options.output))
end

---@param options GenerateOptions
function generate.stock(options)
  local kernel = { name = "stock", symbol = "wk_stock", tier = "stock", numbers = {} }
  local lib = { name = "stock", functions = {}, kernels = { kernel }, by_signature = {} }
  files.replace(options.output, sources.of(lib, generate.chosen(options.target)))
end

return generate
