--- The body of each kind of tile. A number that `args` lacks arrives at run time, so stock, family
--- and exact tiles all come from here.
local Builder = require("weft.vector.builder")
local text = require("weft.text")
local transpose = require("weft.vector.transpose")
local zip = require("weft.vector.zip")

local plus = text.plus

---@type table<string, fun(b: Builder, key: TileKey, args: TileArgs): string>
local tiles = {}

local LOOP, ONE, TWO, MEMCPY = 0, 1, 2, 3
local UNROLLED_PIECES = 4

---@param b Builder
---@param size integer
---@return Value
local function fill_value(b, size)
  local fill = b:op(8, "fill")
  fill.name = "fill"
  return size > 8 and b.target.splat(b, size, fill) or fill
end

--- Copies or fills one element, in pieces.
---@param b Builder
---@param key TileKey
---@param args TileArgs
---@param put fun(offset: integer|string)
---@return string|string[]
local function element(b, key, args, put)
  local piece = key.width
  local last = args.width and args.width - piece or "width - " .. piece
  if key.a == LOOP and (args.width or math.huge) > UNROLLED_PIECES * piece then
    local holes = { piece = piece, unit = key.kind == "fill" and 8 or 1 }
    for _, hole in ipairs({ { "first", 0 }, { "middle", "x" }, { "last", last } }) do
      put(hole[2])
      holes[hole[1]] = b:take()
    end
    return text.template("tile/long_element.c", holes)
  end
  for offset = 0, key.a == LOOP and args.width - piece - 1 or 0, piece do
    put(offset)
  end
  if key.a ~= ONE then
    put(last)
  end
  return b:take()
end

function tiles.copy(b, key, args)
  if key.a == MEMCPY then
    return text.template("tile/memcpy.c", {})
  end
  local body = {}
  if key.a == LOOP and key.vector > 0 and args.stream ~= 0 then
    b.target.stream(b, "d + x", b:load(16, { "s + x" }, {}))
    body[1] = text.template("tile/streamed_element.c", { body = b:take() })
  end
  local pieces = element(b, key, args, function(offset)
    if key.vector == 0 then
      b:statement(("memcpy(%s, %s, %d);"):format(plus("d", offset), plus("s", offset), key.width))
    else
      b.target.store(b, plus("d", offset), b:load(key.width, { plus("s", offset) }, {}), key.width)
    end
  end)
  body[#body + 1] = text.fill("${pieces}\n", { pieces = pieces })
  return text.template("tile/copy.c", { body = body, unroll = key.a == LOOP and "" or "WEFT_UNROLL" })
end

function tiles.fill(b, key, args)
  local body = element(b, key, args, function(offset)
    if key.vector == 0 and key.width > 8 then
      b:statement(("memcpy(%s, (uint64_t[]){fill, fill}, 16);"):format(plus("d", offset)))
    else
      b.target.store(b, plus("d", offset), fill_value(b, key.width), key.width)
    end
  end)
  return text.template("tile/fill.c", { body = body, unroll = key.a == LOOP and "" or "WEFT_UNROLL" })
end

tiles["repeat"] = function(b, key)
  local size, target = key.vector, b.target
  local holes = { vector = size, second = ("weft_to_aligned(d, %d, width) * width"):format(size) }
  local first = b:load(key.width, { "s" }, {})
  local body = target.splat(b, size, first)
  local tail = body
  if key.a == TWO then
    local rest = target.splat(b, size, b:load(key.width, { "s + width - " .. key.width }, {}))
    local both = b:zip(body, rest, 8, false)
    body = target.lookup(b, nil, both, b:load(size, { "index" }, {}))
    tail = target.lookup(b, nil, both, b:load(size, { "index + " .. size }, {}))
    holes.second = "step"
  end
  for _, hole in ipairs({ { "first", "d", body }, { "middle", "d + x", body }, { "last", "d + last", tail } }) do
    target.store(b, hole[2], hole[3], size)
    holes[hole[1]] = b:take()
  end
  return text.template("tile/repeat.c", holes)
end

--- A block whose table is known becomes straight-line code, with no lookup that it can do without.
---@param b Builder
---@param key TileKey
---@param args TileArgs
local function unroll_block(b, key, args)
  local size, reach = key.vector, b.target.reach(key.vector)
  local lookup = 0
  local fill = fill_value(b, size)
  for p = 1, size do
    fill.labels[p] = -p
  end
  for x = 0, args.block - 1, size do
    local values, want = { fill }, table.move(fill.labels, 1, size, 1, {})
    for _ = 1, key.a do
      local addresses, labels = {}, {}
      for p = 0, size - 1 do
        local start = args.windows[(lookup * size + p) // reach + 1]
        local byte = args.index[lookup * size + p + 1]
        addresses[p // reach + 1] = plus("s", start)
        local label = (p // reach + 1 << 32) + start -- by lane, as no byte may leave its own
        labels[p + 1] = label + p % reach
        want[p + 1] = byte < 128 and label + byte or want[p + 1]
      end
      values[#values + 1] = b:load(size, addresses, labels)
      lookup = lookup + 1
    end
    b.target.store(b, plus("d", math.min(x, args.block - size)), b:gather(Builder.index(values), want), size)
  end
end

function tiles.shuffle(b, key, args)
  if args.index then
    unroll_block(b, key, args)
    return text.template("tile/steps.c", { step = "band", body = b:take() })
  end
  local size, lanes = key.vector, key.vector // b.target.reach(key.vector)
  local value = fill_value(b, size)
  for window = 0, key.a - 1 do
    local addresses = {}
    for lane = 1, lanes do
      addresses[lane] = ("s + window[%d]"):format(window * lanes + lane - 1)
    end
    value = b.target.lookup(b, value, b:load(size, addresses, {}), b:load(size, { plus("bytes", window * size) }, {}))
  end
  b.target.store(b, ("d + weft_min(x, block - %d)"):format(size), value, size)
  local holes = { vector = size, windows = key.a * lanes, bytes = key.a * size, body = b:take() }
  return text.template("tile/steps.c", { step = "band", body = text.template("tile/lookups.c", holes) })
end

function tiles.interleave(b, key, args)
  local size, joins = math.max(key.vector, key.width), key.kind == "interleave"
  local name, pointer = joins and "src_rows" or "dst_rows", joins and "s" or "d"
  local locals = {}
  local function row(i)
    if not args[name] and key.a <= 8 then -- a store could change the table, for all the compiler knows
      locals[i + 1] = ("const int64_t row%d = %s[%d];"):format(i, name, i)
      return plus(pointer, "row" .. i)
    end
    return plus(pointer, args[name] and args[name][i + 1] or ("%s[%d]"):format(name, i))
  end
  local function joined(i)
    return plus(joins and "d" or "s", i * size)
  end
  zip.build(b, key, joins and row or joined, joins and joined or row)
  table.insert(locals, text.template("tile/steps.c", { step = size // key.width, body = b:take() }))
  return table.concat(locals, "\n")
end
tiles.deinterleave = tiles.interleave

--- How a transpose finds the rows of one side: by a stride, if they are known to be evenly spaced.
---@param rows integer[]?
---@param side "src"|"dst"
---@param cursor string
---@return {start: (fun(cursor: string): string), row: (fun(i: integer): integer|string), any: (fun(cursor: string): string), table: string?}
local function rows_of(rows, side, cursor)
  local stride = rows and rows[2]
  for i, offset in ipairs(rows or {}) do
    stride = offset == (i - 1) * rows[2] and stride or nil
  end
  local name = side == "src" and "from" or "to"
  return {
    start = function(at) return stride and ("%s.at * %d"):format(at, stride) or at .. ".base" end,
    row = function(i) return stride and i * stride or ("%s[%d]"):format(name, i) end,
    any = function(at) return stride and "i * " .. stride or ("%s_rows[%s.phase + i]"):format(side, at) end,
    table = not stride and ("const int64_t *%s = %s_rows + %s.phase;"):format(name, side, cursor) or nil,
  }
end

function tiles.transpose(b, key, args)
  local from, to = rows_of(args.src_rows, "src", "row"), rows_of(args.dst_rows, "dst", "col")
  local stores = transpose.build(b, key, function(row) return plus("s", from.row(row)) end)
  local function store_all(store)
    for _, each in ipairs(stores) do
      store(b, plus(plus("d", to.row(each.col)), each.offset), each.value, each.bytes)
    end
    return b:take()
  end
  local body
  if key.a * key.width == 64 and args.stream ~= 0 then
    for _, each in ipairs(stores) do
      b:name(each.value)
    end
    body = text.template("tile/streamed_tile.c", { load = b:take(), stream = store_all(b.target.stream), store = store_all(b.target.store) })
  else
    body = store_all(b.target.store)
  end
  local holes = { rows = key.a, cols = key.b, row = from.start("row"), col = to.start("col"), body = body }
  holes.tables = { from.table or to.table, from.table and to.table }
  holes.next_row, holes.dst_row = plus(from.start("next"), from.any("next")), to.any("col")
  holes.prefetch = args.ahead == 0 and "" or text.template("tile/prefetch_band.c", holes)
  return text.template("tile/transpose.c", holes)
end

return tiles
