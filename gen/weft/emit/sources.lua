--- A library's files: a header, a table, and the code for each target.
local exact = require("weft.emit.exact")
local family = require("weft.family")
local functions = require("weft.emit.functions")
local host = require("weft.host")
local stages = require("weft.emit.stages")
local stock = require("weft.stock")
local targets = require("weft.target.all")
local text = require("weft.text")
local tile_set = require("weft.emit.tile_set")

local sources = {}

---@class Kernel
---@field warp? Warp
---@field place? integer its index among the table's exact kernels
---@field knobs? table<string, Knobs> by target

--- One kernel's code for one target.
---@param kernel Kernel
---@param target Target
---@return string
function sources.kernel(kernel, target)
  local symbol = kernel.symbol .. "_" .. target.name
  if kernel.warp then
    return ("/* %s */\n"):format(kernel.signature)
      .. stages.define(target, symbol .. "_stages", kernel.warp)
  elseif kernel.tier == "exact" then
    local knobs = kernel.knobs and kernel.knobs[target.name]
    local schedule = host.schedule(kernel.signature, target.name, knobs)
    if knobs and schedule.passes[1] then
      schedule.passes[1].args.unroll = knobs.unroll
    end
    return exact.define(target, symbol, kernel, schedule)
  elseif kernel.tier == "family" then
    return ("/* %s */\n"):format(kernel.signature)
      .. tile_set.define(target, symbol, symbol .. "_", family.tiles(kernel, target))
  end
  return tile_set.define(target, symbol, "", stock.tiles(target))
    .. "\n\n"
    .. stages.define(target, symbol .. "_stages")
end

--- A kernel's signature, as the array that the runtime compares.
---@param kernel Kernel
---@return string
function sources.pattern(kernel)
  local numbers = {}
  for i, number in ipairs(kernel.numbers) do
    numbers[i] = number == math.mininteger and "WEFT_ANY" or number
  end
  return #numbers > 0 and ("(const int64_t[]){%s}"):format(table.concat(numbers, ", ")) or "NULL"
end

--- The columns of a kernel's row in the table. One that it does not fill has no suffix.
---@param kernel Kernel
---@return {type: string, prefix: string, suffix: string?}[]
local function columns_of(kernel)
  if kernel.tier == "exact" and not kernel.warp then
    return { { type = "weft_kernel_fn", prefix = "", suffix = "" } }
  end
  return {
    { type = "extern const weft_tile_set", prefix = "&", suffix = not kernel.warp and "" or nil },
    {
      type = "extern const weft_warp_stages",
      prefix = "&",
      suffix = (kernel.warp or kernel.tier == "stock") and "_stages" or nil,
    },
  }
end

---@param kernel Kernel
---@param chosen table<string, boolean>
---@param declarations string[] gets those of the symbols in the row
---@return string
local function table_row(kernel, chosen, declarations)
  local cells = {}
  for i, column in ipairs(columns_of(kernel)) do
    local by_isa, symbols = { "NULL" }, {}
    for _, target in ipairs(column.suffix and targets or {}) do
      local symbol = chosen[target.name] and kernel.symbol .. "_" .. target.name .. column.suffix
      symbols[#symbols + 1] = symbol or nil
      table.insert(
        by_isa,
        symbol and ("WEFT_IF_%s(%s%s)"):format(target.name:upper(), column.prefix, symbol) or "NULL"
      )
    end
    declarations[#declarations + 1] = column.suffix
      and ("%s %s;"):format(column.type, table.concat(symbols, ", "))
    cells[i] = "{" .. table.concat(by_isa, ", ") .. "}"
  end
  return ('{"%s", %s, %d,\n %s},'):format(
    kernel.name,
    sources.pattern(kernel),
    #kernel.numbers,
    table.concat(cells, ",\n ")
  )
end

--- A row for each device on which a kernel has a better schedule than the default.
---@param lib Library
---@return string[]
local function tuned_rows(lib)
  local rows = {}
  for _, kernel in ipairs(lib.kernels) do
    for _, winner in ipairs(kernel.winners or {}) do
      rows[#rows + 1] = winner.on_device
          and winner.knobs ~= ""
          and ('{%s, %s,\n "%s", "%s"},'):format(
            text.quote(winner.machine),
            winner.target == "opencl-cpu",
            kernel.signature,
            winner.knobs
          )
        or nil
    end
  end
  return rows
end

--- Sorts the exact kernels for the runtime's search, and fills the table's holes.
---@param lib Library
---@param chosen table<string, boolean>
---@param holes table<string, any>
local function describe_table(lib, chosen, holes)
  local groups, declarations, arrays = { exact = {}, families = {} }, {}, {}
  for _, kernel in ipairs(lib.kernels) do
    table.insert(groups[#columns_of(kernel) == 1 and "exact" or "families"], kernel)
  end
  table.sort(groups.exact, function(a, b)
    return tile_set.precedes(a.numbers, b.numbers)
  end)
  local function add_array(name, type, rows)
    holes[name] = #rows > 0 and name .. ", " .. #rows or "NULL, 0"
    local array = { type = type, name = name, rows = rows }
    arrays[#arrays + 1] = #rows > 0
        and text.fill("static const ${type} ${name}[] = {\n    ${rows}\n};\n", array)
      or nil
  end
  for _, name in ipairs({ "exact", "families" }) do
    local rows = {}
    for i, kernel in ipairs(groups[name]) do
      kernel.place, rows[i] = i - 1, table_row(kernel, chosen, declarations)
    end
    add_array(name, name == "exact" and "weft_exact" or "weft_family", rows)
  end
  add_array("tuned", "weft_tuned", tuned_rows(lib))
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
    contents[lib.name .. suffix] = text.file(template, holes)
  end
  for _, target in ipairs(targets) do
    local parts, warps = {}, false
    for i, kernel in ipairs(chosen[target.name] and lib.kernels or {}) do
      parts[i] = sources.kernel(kernel, target)
      warps = warps or kernel.warp ~= nil or kernel.tier == "stock"
    end
    if warps then
      table.insert(parts, 1, stages.prelude(target))
    end
    holes.target, holes.guard, holes.body = target.name, target.guard, table.concat(parts, "\n\n")
    holes.prelude = #parts > 0 and target.prelude or ""
    add("_" .. target.name .. ".c", "target.c")
  end
  describe_table(lib, chosen, holes)
  local printed = functions.print(lib)
  holes.direct, holes.planned = printed.direct, printed.planned
  holes.dispatch = text.template("dispatch.c", holes)
  add(".c", "table.c")
  add("_planned.c", "planned.c")
  holes.declarations = printed.declarations
  add(".h", "header.h")
  return contents
end

return sources
