--- The bodies of the transposing tiles, which differ in how they find their rows.
local Builder = require("weft.vector.builder")
local host = require("weft.host")
local text = require("weft.text")
local transpose = require("weft.vector.transpose")

local transposes = {}

local PREFETCHES = { stream = true, staged = true, drained = true, fetched = true }

--- The parts of the addresses on one side.
---@class Rows
---@field block string the block's offset
---@field tile string the tile's offset in the block, and a plus
---@field table? string a statement that the tile needs
---@field offset fun(i: integer|string): integer|string of a row in the tile
---@field address? fun(i: integer): string of a row, if not just a sum

---@class Side
---@field table string
---@field alias string
---@field stride string
---@field cursor string the block's
---@field at string the tile's position in the block
---@field pointer string

---@type Side
local SOURCE = {
  table = "src_rows",
  alias = "from",
  stride = "outer_src",
  cursor = "top",
  at = "row",
  pointer = "s",
}
---@type Side
local DESTINATION = {
  table = "dst_rows",
  alias = "to",
  stride = "inner_dst",
  cursor = "left",
  at = "col",
  pointer = "d",
}

---@param side Side
---@param stride integer|string
---@return Rows
local function evenly_spaced(side, stride)
  return {
    block = ("%s.at * %s"):format(side.cursor, stride),
    tile = ("%s * %s + "):format(side.at, stride),
    offset = function(i)
      return math.type(i) and math.type(stride) and i * stride
        or (tostring(i):find(" ") and "(%s) * %s" or "%s * %s"):format(i, stride)
    end,
  }
end

---@param side Side
---@param stride string a variable
---@return Rows
local function by_stride(side, stride)
  local rows = evenly_spaced(side, stride)
  function rows.address(i)
    return ("weft_row(%s, %s, %d)"):format(side.pointer, stride, i)
  end
  return rows
end

--- By a stride if the rows are known to be evenly spaced, and otherwise through a table.
---@param side Side
---@param key TileKey
---@param args TileArgs
---@return Rows
local function rows_of(side, key, args)
  local listed = args[side.table] --[[@as integer[]? ]]
  ---@type integer?
  local stride = listed and listed[2]
    or key.kind == "strided" and math.tointeger(args[side.stride] or false)
    or nil
  for i, offset in ipairs(listed or {}) do
    stride = stride and offset == (i - 1) * stride and stride or nil
  end
  if stride then
    return evenly_spaced(side, stride)
  elseif key.kind == "strided" then
    return by_stride(side, side.stride)
  end
  return {
    block = side.cursor .. ".base",
    tile = "",
    table = ("const int64_t *%s = %s + %s.phase + %s;"):format(
      side.alias,
      side.table,
      side.cursor,
      side.at
    ),
    offset = function(i)
      return ("%s[%s]"):format(side.alias, i)
    end,
  }
end

---@param side Side
---@param rows Rows
---@param i integer
---@return string
local function address(side, rows, i)
  return rows.address and rows.address(i) or text.plus(side.pointer, rows.offset(i))
end

--- Copies a row of a block to the stage.
---@param b Builder
---@param key TileKey
---@return string
local function copy_row(b, key)
  for at = 0, host.stage_pitch - 1, key.vector do
    local piece = b:load(key.vector, { text.plus("line", at) }, {})
    b.target.store(b, text.plus("copy", at), piece, key.vector)
  end
  return text.template("tile/copy_row.c", { cols = key.b, body = b:take() })
end

--- The same, closing the gaps between its elements.
---@param b Builder
---@param key TileKey
---@return string
local function pick_row(b, key)
  local size, width = key.vector, key.width
  ---@type Holes
  local holes = { cols = key.b, step = size // width }
  for _, hole in ipairs({ { "last", -width }, { "at", 0 } }) do
    local at, start = hole[1], hole[2]
    local values, want = {}, {}
    for i = 0, 1 do
      local labels = {}
      for p = 0, size - 1 do
        labels[p + 1], want[p + 1] = start + i * size + p, p + p // width * width
      end
      local from = text.plus(("line + %s * block"):format(at), start + i * size)
      values[i + 1] = b:load(size, { from }, labels)
    end
    b.target.store(b, ("copy + %s * width"):format(at), b:gather(Builder.index(values), want), size)
    holes[at] = b:take()
  end
  return text.template("tile/pick_row.c", holes)
end

--- Adds what fetches the lines that will soon be wanted. A tile that streams does its share itself.
--- The others leave it to the end of a strip, where a staged tile that does not fetch pays less.
---@param key TileKey
---@param args TileArgs
---@param holes Holes
---@param in_tile string[] statements
local function prefetch(key, args, holes, in_tile)
  local from, to = rows_of(SOURCE, key, args), rows_of(DESTINATION, key, args)
  local along = from.offset("i") .. " + ahead"
  if key.kind == "stream" then
    holes.when = "ahead"
    holes.offset = ("ahead == 1 ? %s + 63 : %s"):format(from.offset("depth + i"), along)
    table.insert(in_tile, text.template("tile/prefetch.c", holes))
    return
  end
  holes.below = from.block:gsub("top", "below")
  holes.fetched = from.table and "src_rows[below.phase + fetched]" or from.offset("fetched")
  holes.stage = text.template("tile/next_block.c", holes) .. "\n" .. holes.stage
  holes.moved = key.kind == "drained" and key.a or ("(last_row + %d)"):format(key.a)
  local block = text.template("tile/prefetch_block.c", holes)
  if key.kind == "drained" then
    holes.when, holes.offset = "ahead > 1", along
    table.insert(in_tile, text.template("tile/prefetch.c", holes))
    table.insert(in_tile, block)
  else
    holes.block = block
    holes.offset = to.table and "dst_rows[left.phase + col + i]" or to.offset("col + i")
    holes.drain = text.template("tile/prefetch_strip.c", holes)
  end
end

---@param b Builder
---@param key TileKey
---@param args TileArgs
---@return string
function transposes.body(b, key, args)
  local from, to = rows_of(SOURCE, key, args), rows_of(DESTINATION, key, args)
  ---@type Holes
  local holes =
    { rows = key.a, cols = key.b, top = from.block, source = "block_src", stage = "", drain = "" }
  holes.pitch = key.kind == "picked" and "block" or "width"
  if key.kind == "staged" or key.kind == "picked" then
    holes.row = from.table and "src_rows[top.phase + i]" or from.offset("i")
    holes.body = (key.kind == "picked" and pick_row or copy_row)(b, key)
    holes.source, holes.stage = "stage", text.template("tile/stage.c", holes)
    from = evenly_spaced(SOURCE, host.stage_pitch)
  end
  holes.left, holes.destination = to.block, "block_dst + " .. to.tile
  if key.kind == "drained" then
    local offset = to.table and "dst_rows[left.phase + col + %s]" or to.offset("col + %s")
    holes.row, holes.next = offset:format("i"), offset:format("end")
    holes.stage = text.template("tile/buffer.c", holes)
    holes.drain, holes.destination = text.template("tile/drain.c", holes), "stage + "
    to = by_stride(DESTINATION, "pitch")
  end
  holes.row = from.tile
  local lookups = { from.table or to.table, from.table and to.table }
  holes.tables = lookups
  local stores = transpose.build(b, key, function(row)
    return address(SOURCE, from, row)
  end)
  local function store_all(store)
    for _, each in ipairs(stores) do
      store(b, text.plus(address(DESTINATION, to, each.col), each.offset), each.value, each.bytes)
    end
    return b:take()
  end
  if key.kind == "stream" then
    for _, each in ipairs(stores) do
      b:name(each.value)
    end
    holes.load, holes.stream, holes.store =
      b:take(), store_all(b.target.stream), store_all(b.target.store)
    holes.body = text.template("tile/streamed_tile.c", holes)
  else
    holes.body = store_all(b.target.store)
  end
  if args.ahead ~= 0 and PREFETCHES[key.kind] then
    prefetch(key, args, holes, lookups)
  end
  return text.template("tile/transpose.c", holes)
end

return transposes
