--- The stock tiles. The scheduler falls back to a narrower or plainer tile where one is absent, so
--- this list trades code size against speed and never against correctness. A target leaves out
--- what it can borrow from the one below it.
local stock = {}

local LOOP, ONE, TWO, MEMCPY = 0, 1, 2, 3

---@alias AddTile fun(kind: string, vector: integer, width: integer, a: integer, b: integer?)

---@param add AddTile
---@param vector integer
---@param piece integer
---@param loops boolean
local function add_elements(add, vector, piece, loops)
  for _, kind in ipairs({ "copy", "fill" }) do
    for cover = loops and LOOP or ONE, piece == 1 and ONE or TWO do
      add(kind, vector, piece, cover)
    end
  end
end

---@param add AddTile
---@param vector integer
---@param most fun(width: integer): integer
local function add_zips(add, vector, most)
  for _, width in ipairs({ 1, 2, 4, 8 }) do
    for ways = 2, most(width) do
      add("interleave", vector, width, ways)
      if vector ~= 32 or ways <= 18 then
        add("deinterleave", vector, width, ways)
      end
    end
  end
end

---@param add AddTile
---@param vector integer
---@param widest boolean whether some CPU has nothing wider
local function add_transposes(add, vector, widest)
  for _, width in ipairs({ 1, 2, 4, 8, 16 }) do
    local least = 16 // width
    local most = math.max(math.min(vector // width, vector == 64 and 16 or 8), least)
    local cols = most
    while cols >= least do
      if vector > width then
        add("transpose", vector, width, vector // width, cols)
      end
      if widest and width <= 8 and cols >= math.min(vector // width, 8) then
        add("strided", vector, width, vector // width, cols)
        add("staged", vector, width, vector // width, cols)
      end
      cols = cols // 2
    end
    if widest then
      add("stream", vector, width, 64 // width, most)
    end
    if widest and width <= 8 then
      add("drained", vector, width, vector // width, most)
      add("fetched", vector, width, vector // width, most)
    end
    if widest and width <= 8 and vector <= 32 then
      add("picked", vector, width, vector // width, most)
    end
    if vector == 32 and width ~= 8 then
      add("transpose", vector, width, 64 // width, most)
    end
  end
  for _, width in ipairs({ 3, 6, 12 }) do
    local side = vector // (width // 3 * 4)
    if side > 1 then
      add("transpose", vector, width, side, side)
    end
    if widest and width == 3 then
      add("strided", vector, width, side, side)
      add("drained", vector, width, side, side)
    end
  end
  if vector == 64 then
    add("transpose", 64, 1, 32, 32)
    add("transpose", 64, 2, 16, 32)
  elseif vector == 16 then
    add("transpose", 16, 1, 8, 8)
    add("transpose", 16, 1, 4, 4)
    add("transpose", 16, 2, 4, 4)
  end
end

---@param add AddTile
---@param vector integer
---@param widest boolean
local function add_vector_tiles(add, vector, widest)
  add_elements(add, vector, vector, widest)
  for _, piece in ipairs({ 1, 2, 4, 8 }) do
    for cover = ONE, piece == 1 and ONE or TWO do
      add("repeat", vector, piece, cover)
    end
  end
  for windows = 1, 8 do
    for vectors = 0, widest and windows <= 3 and 8 or 0 do
      add("shuffle", vector, 1, windows, vectors)
    end
  end
  add_zips(add, vector, function(width)
    return widest and math.min(width == 1 and 24 or 16, 64 // width) or 4
  end)
  add_transposes(add, vector, widest)
end

--- They wait on memory, so AVX-512 has none of its own.
---@param add AddTile
local function add_streams(add)
  add("copy", 32, 1, MEMCPY)
  add("fill", 32, 1, MEMCPY)
  for _, width in ipairs({ 1, 2, 4, 8 }) do
    for ways = 2, 4 do
      add("interleave", 32, width, ways, 1)
    end
  end
end

---@param target Target
---@return TileSpec[]
function stock.tiles(target)
  local specs = {}
  ---@type AddTile
  local function add(kind, vector, width, a, b)
    local sized = a == ONE or not (kind == "copy" or kind == "fill" or kind == "repeat")
    local args = { width = sized and width or nil }
    if kind == "interleave" or kind == "deinterleave" then
      args.inner_src, args.inner_dst =
        kind == "interleave" and width or a * width, kind == "interleave" and a * width or width
    end
    specs[#specs + 1] =
      { key = { kind = kind, vector = vector, width = width, a = a, b = b or 0 }, args = args }
  end
  if target.vector == 0 then
    add("copy", 0, 1, MEMCPY)
    for _, piece in ipairs({ 1, 2, 4, 8, 16 }) do
      add_elements(add, 0, piece, piece == 16)
    end
    add_zips(add, 0, function()
      return 4
    end)
  else
    add_vector_tiles(add, target.vector, true)
  end
  if target.vector == 32 then
    add_streams(add)
    add_vector_tiles(add, 16, false)
  end
  return specs
end

return stock
