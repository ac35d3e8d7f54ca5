--- The network that transposes a tile in registers: zips within 16-byte lanes, then of lanes.
--- Where a source row is shorter than a register, the loads do some of the latter.
local Builder = require("weft.vector.builder")

local transpose = {}

---@class TransposeShape
---@field size integer bytes in a register
---@field width integer
---@field slot integer the width, rounded up to a power of two
---@field rows integer
---@field cols integer

---@alias TransposeStore {col: integer, offset: integer, value: Value, bytes: integer}

--- Labels for `count` elements, `pitch` bytes apart, where element `i` is `at(i)` in the tile.
---@param shape TransposeShape
---@param count integer
---@param pitch integer
---@param at fun(i: integer): integer, integer
---@return Labels
local function elements(shape, count, pitch, at)
  local labels = {}
  for p = 0, shape.size - 1 do
    local row, col = at(p // pitch)
    local used = p // pitch < count and p % pitch < shape.width
    labels[p + 1] = used and (row * shape.cols + col) * shape.width + p % pitch
  end
  return labels
end

---@param b Builder
---@param shape TransposeShape
---@param source fun(row: integer): string
---@return Value[]
local function load_rows(b, shape, source)
  local pieces = shape.size // math.max(shape.cols * shape.slot, 16)
  local count, values = shape.rows // pieces, {}
  local lane = 16 // shape.slot
  for r = 0, count - 1 do
    local function at(i)
      return (r // lane * pieces + i // shape.cols) * lane + r % lane, i % shape.cols
    end
    local addresses = {}
    for piece = 0, pieces - 1 do
      addresses[piece + 1] = source((at(piece * shape.cols)))
    end
    local held = pieces * shape.cols
    local packed = b:load(
      shape.size,
      addresses,
      elements(shape, held, shape.width, at),
      shape.cols * shape.width
    )
    values[r + 1] = b:gather(Builder.index({ packed }), elements(shape, held, shape.slot, at))
  end
  return values
end

--- The even lanes of both registers, and the odd ones.
---@param b Builder
---@param x Value
---@param y Value
---@return Value, Value
local function unzip_lanes(b, x, y)
  local low, high = {}, {}
  for p = 0, x.size - 1 do
    local from = p // 16 * 32 + p % 16
    local labels = (from < x.size and x or y).labels
    low[p + 1], high[p + 1] = labels[from % x.size + 1], labels[from % x.size + 17]
  end
  local index = Builder.index({ x, y })
  return b:gather(index, low), b:gather(index, high)
end

--- Transposes registers in place, but for their order.
---@param b Builder
---@param values Value[]
---@param slot integer
local function zip_all(b, values, slot)
  local bit = 1
  while bit < #values do
    local grain = bit * slot
    for r = 0, #values - 1 do
      if r & bit == 0 then
        local x, y = values[r + 1], values[r + bit + 1]
        if grain < 16 then
          values[r + 1], values[r + bit + 1] = b:zip(x, y, grain, false), b:zip(x, y, grain, true)
        else
          values[r + 1], values[r + bit + 1] = unzip_lanes(b, x, y)
        end
      end
    end
    bit = 2 * bit
  end
end

--- One register for each destination row. The tile's rows must fit in a register.
---@param b Builder
---@param shape TransposeShape
---@param source fun(row: integer): string
---@return Value[]
local function columns(b, shape, source)
  local values = load_rows(b, shape, source)
  zip_all(b, values, shape.slot)
  local index, result = Builder.index(values), {}
  for col = 0, shape.cols - 1 do
    result[col + 1] = b:gather(
      index,
      elements(shape, shape.rows, shape.width, function(row)
        return row, col
      end)
    )
  end
  return result
end

--- Odd elements, where bytes cannot cross between two lanes. Each lane takes half of the columns,
--- and a row of 24 bytes moves as two overlapping pieces of 16.
---@param b Builder
---@param shape TransposeShape
---@param source fun(row: integer): string
---@return TransposeStore[]
local function lane_by_lane(b, shape, source)
  local half, width, values, stores = shape.cols // 2, shape.width, {}, {}
  for top = 0, half, half do
    local square = {}
    for row = top, top + half - 1 do
      local labels = {}
      for p = 0, 31 do
        labels[p + 1] = (p < 12 or p >= 20) and row * 24 + p - p // 16 * 8
      end
      local loaded = b:load(32, { source(row), source(row) .. " + 8" }, labels)
      local slots = elements(shape, shape.cols, shape.slot, function(col)
        return row, col
      end)
      table.insert(square, b:gather(Builder.index({ loaded }), slots))
    end
    zip_all(b, square, shape.slot)
    table.move(square, 1, half, top + 1, values)
  end
  local index = Builder.index(values)
  for col = 0, half - 1 do
    for offset = 0, 8, 8 do
      local want = {}
      for p = 0, 31 do
        local byte = offset + p % 16
        want[p + 1] = (offset > 0 or byte < 12)
          and byte // width * 24 + (col + p // 16 * half) * width + byte % width
      end
      local both = b:gather(index, want)
      for lane, value in ipairs({ both, b.target.high_lane(b, both) }) do
        local at = col + (lane - 1) * half
        stores[2 * at + offset // 8 + 1] = { col = at, offset = offset, value = value, bytes = 16 }
      end
    end
  end
  return stores
end

--- The stores that write a transposed tile, in destination order.
---@param b Builder
---@param key TileKey
---@param source fun(row: integer): string
---@return TransposeStore[]
function transpose.build(b, key, source)
  local slot = key.width % 3 == 0 and key.width // 3 * 4 or key.width
  local rows = math.min(key.a, key.vector // slot)
  local shape = { size = key.vector, width = key.width, slot = slot, rows = rows, cols = key.b }
  if slot > key.width and b.target.reach(key.vector) < key.vector then
    return lane_by_lane(b, shape, source)
  end
  local parts, stores = key.a // rows, {}
  for part = 0, parts - 1 do
    for col, value in
      ipairs(columns(b, shape, function(row)
        return source(part * rows + row)
      end))
    do
      local bytes = rows * key.width
      stores[(col - 1) * parts + part + 1] =
        { col = col - 1, offset = part * bytes, value = value, bytes = bytes }
    end
  end
  return stores
end

return transpose
