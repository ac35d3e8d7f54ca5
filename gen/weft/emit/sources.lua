--- A library's files: a header, a table, and the code for each target.
local exact = require("weft.emit.exact")
local family = require("weft.family")
local functions = require("weft.emit.functions")
local host = require("weft.host")
local stock = require("weft.stock")
local targets = require("weft.target.all")
local text = require("weft.text")
local tile_set = require("weft.emit.tile_set")

local sources = {}

---@class Kernel
---@field place? integer its index among the table's exact kernels
---@field knobs? table<string, Knobs> by target

--- One kernel's code for one target.
---@param kernel Kernel
---@param target Target
---@return string
function sources.kernel(kernel, target)
  local symbol = kernel.symbol .. "_" .. target.name
  if kernel.tier == "exact" then
    local knobs = kernel.knobs and kernel.knobs[target.name]
    return exact.define(target, symbol, kernel, host.schedule(kernel.signature, target.name, knobs))
  elseif kernel.tier == "family" then
    return ("/* %s */\n"):format(kernel.signature)
      .. tile_set.define(target, symbol, symbol .. "_", family.tiles(kernel, target))
  end
  return tile_set.define(target, symbol, "", stock.tiles(target))
end

---@param kernel Kernel
---@param chosen table<string, boolean>
---@return string
local function table_row(kernel, chosen)
  local numbers, by_isa = {}, { "NULL" }
  for i, number in ipairs(kernel.numbers) do
    numbers[i] = number == math.mininteger and "WEFT_ANY" or number
  end
  for _, target in ipairs(targets) do
    local symbol = (kernel.tier == "exact" and "" or "&") .. kernel.symbol .. "_" .. target.name
    table.insert(
      by_isa,
      chosen[target.name] and ("WEFT_IF_%s(%s)"):format(target.name:upper(), symbol) or "NULL"
    )
  end
  local signature = #numbers > 0 and ("(const int64_t[]){%s}"):format(table.concat(numbers, ", "))
    or "NULL"
  return ('{"%s", %s, %d,\n {%s}},'):format(
    kernel.name,
    signature,
    #numbers,
    table.concat(by_isa, ", ")
  )
end

--- Sorts the exact kernels for the runtime's search, and fills the table's holes.
---@param lib Library
---@param chosen table<string, boolean>
---@param holes table<string, any>
local function describe_table(lib, chosen, holes)
  local groups, declarations, arrays = { exact = {}, families = {} }, {}, {}
  for _, kernel in ipairs(lib.kernels) do
    table.insert(groups[kernel.tier == "exact" and "exact" or "families"], kernel)
    local symbols = {}
    for _, target in ipairs(targets) do
      symbols[#symbols + 1] = chosen[target.name] and kernel.symbol .. "_" .. target.name or nil
    end
    local type = kernel.tier == "exact" and "weft_kernel_fn" or "extern const weft_tile_set"
    table.insert(declarations, ("%s %s;"):format(type, table.concat(symbols, ", ")))
  end
  table.sort(groups.exact, function(a, b)
    return tile_set.precedes(a.numbers, b.numbers)
  end)
  for _, name in ipairs({ "exact", "families" }) do
    local rows = {}
    for i, kernel in ipairs(groups[name]) do
      kernel.place, rows[i] = i - 1, table_row(kernel, chosen)
    end
    holes[name] = #rows > 0 and name .. ", " .. #rows or "NULL, 0"
    local array =
      { type = name == "exact" and "weft_exact" or "weft_family", name = name, rows = rows }
    arrays[#arrays + 1] = #rows > 0
        and text.fill("static const ${type} ${name}[] = {\n    ${rows}\n};\n", array)
      or nil
  end
  holes.declarations, holes.arrays = declarations, table.concat(arrays, "\n\n")
end

--- A target that is not chosen gets an empty file, so that build rules need not change.
---@param lib Library
---@param chosen table<string, boolean> target names; portable must be one
---@return table<string, string> contents by file name
function sources.of(lib, chosen)
  local holes = { version = host.version, abi = host.abi, library = lib.name }
  local contents = {}
  local function add(suffix, template)
    contents[lib.name .. suffix] =
      text.template(template, holes):gsub("\n\n\n+", "\n\n"):gsub("\n*$", "\n", 1)
  end
  for _, target in ipairs(targets) do
    local parts = {}
    for i, kernel in ipairs(chosen[target.name] and lib.kernels or {}) do
      parts[i] = sources.kernel(kernel, target)
    end
    holes.target, holes.guard, holes.body = target.name, target.guard, table.concat(parts, "\n\n")
    holes.prelude = #parts > 0 and target.prelude or ""
    add("_" .. target.name .. ".c", "target.c")
  end
  describe_table(lib, chosen, holes)
  local printed = functions.print(lib)
  holes.direct, holes.planned = printed.direct, printed.planned
  add(".c", "table.c")
  add("_planned.c", "planned.c")
  holes.declarations = printed.declarations
  add(".h", "header.h")
  return contents
end

return sources
