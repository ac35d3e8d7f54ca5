--- The tiles of one family for one target, and the sorted list by which planning finds them.
local text = require("weft.text")
local tile = require("weft.emit.tile")

local tile_set = {}

---@class TileSpec
---@field key TileKey
---@field args TileArgs
---@field checked? boolean whether planning must compare `args` with the problem's

--- Orders lists of numbers as a dictionary would.
---@param a integer[]
---@param b integer[]
---@return boolean
function tile_set.precedes(a, b)
  for i = 1, math.min(#a, #b) do
    if a[i] ~= b[i] then
      return a[i] < b[i]
    end
  end
  return #a < #b
end

---@param args TileArgs
---@return string
local function fixed_numbers(args)
  local numbers = {}
  for i, name in ipairs(tile.numbers) do
    numbers[i] = args[name] or "WEFT_ANY"
  end
  local format = "{%s, {%s, %s, %s, %s}, {%s, %s, %s, %s}, %s, %s, %s, %s, %s, %s, %s"
  return format:format(table.unpack(numbers)) .. ", NULL, NULL, NULL, NULL}"
end

--- Defines `const weft_tile_set <symbol>`.
---@param target Target
---@param symbol string
---@param prefix string for the names of its functions
---@param specs TileSpec[]
---@return string
function tile_set.define(target, symbol, prefix, specs)
  local order, parts, rows = {}, {}, {}
  for i, spec in ipairs(specs) do
    order[i] = tile.key_numbers(spec.key)
    table.insert(order[i], i)
  end
  table.sort(order, tile_set.precedes)
  for _, numbers in ipairs(order) do
    local index = table.remove(numbers)
    local spec = specs[index]
    local name = tile.name(spec.key)
    local symbol_of_tile = prefix .. name .. (spec.checked and "_" .. index or "")
    local code = tile.define(
      target,
      symbol_of_tile,
      "WEFT_TILE_PARAMS",
      (tile.body(target, spec.key, spec.args))
    )
    if spec.checked then
      code = ("%s\nstatic const weft_tile_args %s_args =\n    %s;"):format(
        code,
        symbol_of_tile,
        fixed_numbers(spec.args)
      )
    end
    parts[#parts + 1] = code
    local fixed = spec.checked and "&" .. symbol_of_tile .. "_args" or "NULL"
    rows[#rows + 1] = ('{WEFT_KEY(%s), %s, "%s", %s},'):format(
      table.concat(numbers, ", "),
      symbol_of_tile,
      name,
      fixed
    )
  end
  parts[#parts + 1] =
    text.template("tile_set.c", { prefix = prefix, symbol = symbol, rows = rows, count = #rows })
  return table.concat(parts, "\n\n")
end

return tile_set
