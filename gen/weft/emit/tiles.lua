--- The body of each kind of tile. A number that `args` lacks arrives at run time, so stock, family
--- and exact tiles all come from here.
local Builder = require("weft.vector.builder")
local text = require("weft.text")
local transposes = require("weft.emit.transposes")
local zip = require("weft.vector.zip")

local plus = text.plus

---@type table<string, fun(b: Builder, key: TileKey, args: TileArgs): string>
local tiles = {}

local LOOP, ONE, TWO, MEMCPY = 0, 1, 2, 3
local UNROLLED_PIECES = 4

--- The line before a tile's inner loop.
---@param args TileArgs
---@param by_default boolean
---@return string
local function unrolling(args, by_default)
  return args.unroll and ("WEFT_UNROLL(%d)"):format(args.unroll)
    or by_default and "WEFT_UNROLL(4)"
    or ""
end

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
    ---@type Holes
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

---@param b Builder
---@param key TileKey
---@param offset integer|string
---@param size integer
local function copy_piece(b, key, offset, size)
  if key.vector == 0 then
    b:statement(("memcpy(%s, %s, %d);"):format(plus("d", offset), plus("s", offset), size))
  else
    b.target.store(b, plus("d", offset), b:load(size, { plus("s", offset) }, {}), size)
  end
end

function tiles.copy(b, key, args)
  if key.a == MEMCPY then
    return text.template(key.vector > 0 and "tile/streamed_copy.c" or "tile/memcpy.c", {})
  end
  local body = {}
  if key.a == TWO and key.width == 32 and args.width and b.target.vector == 64 then
    -- One masked move.
    b.target.store(b, "d", b:load(64, { "s" }, {}, args.width), args.width)
    return text.template("tile/copy.c", { body = b:take(), unroll = unrolling(args, true) })
  elseif key.a == LOOP and key.vector > 0 and args.stream ~= 0 then
    -- The builder reuses a load that reads the same, so this loop's counter is not the next one's.
    b.target.stream(b, "d + at", b:load(16, { "s + at" }, {}))
    body[1] = text.template("tile/streamed_element.c", { body = b:take() })
  end
  local pieces = element(b, key, args, function(offset)
    copy_piece(b, key, offset, key.width)
  end)
  body[#body + 1] = text.fill("${pieces}\n", { pieces = pieces })
  ---@type Holes
  local holes = { body = body, unroll = unrolling(args, key.a ~= LOOP) }
  local follows_on = not (args.width and args.inner_dst) or args.inner_dst == args.width
  if
    key.a == TWO
    and 2 * key.width <= math.min(math.max(b.target.vector, 16), 32)
    and follows_on
  then
    copy_piece(b, key, 0, 2 * key.width)
    holes.wide, holes.turns = b:take(), 32 // key.width
  end
  return text.template(holes.wide and "tile/spill.c" or "tile/copy.c", holes)
end

function tiles.fill(b, key, args)
  if key.a == MEMCPY then
    return text.template("tile/streamed_fill.c", {})
  end
  local body = element(b, key, args, function(offset)
    if key.vector == 0 and key.width > 8 then
      b:statement(("memcpy(%s, (uint64_t[]){fill, fill}, 16);"):format(plus("d", offset)))
    else
      b.target.store(b, plus("d", offset), fill_value(b, key.width), key.width)
    end
  end)
  return text.template("tile/fill.c", { body = body, unroll = unrolling(args, key.a ~= LOOP) })
end

tiles["repeat"] = function(b, key)
  local size, target = key.vector, b.target
  ---@type Holes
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
  for _, hole in ipairs({
    { "first", "d", body },
    { "middle", "d + x", body },
    { "last", "d + last", tail },
  }) do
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
      local adjacent = addresses[2] == plus("s", args.windows[lookup * size // reach + 1] + reach)
      values[#values + 1] = b:load(size, adjacent and { addresses[1] } or addresses, labels)
      lookup = lookup + 1
    end
    b.target.store(
      b,
      plus("d", math.min(x, args.block - size)),
      b:gather(Builder.index(values), want),
      size
    )
  end
end

--- One vector of a block, from the table's lookups that start at `first`.
---@param b Builder
---@param key TileKey
---@param first integer
---@param window fun(i: integer): string
---@param index fun(i: integer): Value
---@return Value
local function look_up(b, key, first, window, index)
  local lanes, value = key.vector // b.target.reach(key.vector), fill_value(b, key.vector)
  for lookup = first, first + key.a - 1 do
    local addresses = {}
    for lane = 1, lanes do
      addresses[lane] = "s + " .. window(lookup * lanes + lane - 1)
    end
    value = b.target.lookup(b, value, b:load(key.vector, addresses, {}), index(lookup))
  end
  return value
end

function tiles.shuffle(b, key, args)
  local size, setup = key.vector, ""
  local table_name = key.b > 0 and "index" or "bytes"
  local function index(i)
    return b:load(size, { plus(table_name, i * size) }, {})
  end
  local function window(i)
    return ("%s[%d]"):format(key.b > 0 and "windows" or "window", i)
  end
  if args.index then
    unroll_block(b, key, args)
  elseif key.b == 0 then
    b.target.store(
      b,
      ("d + weft_min(x, block - %d)"):format(size),
      look_up(b, key, 0, window, index),
      size
    )
    b:statement(text.template("tile/lookups.c", {
      vector = size,
      windows = key.a * size // b.target.reach(size),
      bytes = key.a * size,
      body = b:take(),
    }))
  else
    for i = 0, key.a * key.b <= size // 4 and key.a * key.b - 1 or -1 do -- these fit in registers
      b:name(index(i))
    end
    setup = table.concat(b:take(), "\n") .. "\n"
    for i = 0, key.b - 1 do
      b.target.store(
        b,
        plus("d", i < key.b - 1 and i * size or "block - " .. size),
        look_up(b, key, i * key.a, window, index),
        size
      )
    end
  end
  return setup
    .. text.template(
      "tile/steps.c",
      { step = "band", unroll = unrolling(args, false), body = b:take() }
    )
end

function tiles.interleave(b, key, args)
  local size, joins = math.max(key.vector, key.width), key.kind == "interleave"
  local name, pointer = joins and "src_rows" or "dst_rows", joins and "s" or "d"
  local locals = {}
  local function row(i)
    -- A store could change the table, for all the compiler knows.
    if not args[name] and key.a <= 8 then
      locals[i + 1] = ("const int64_t row%d = %s[%d];"):format(i, name, i)
      return plus(pointer, "row" .. i)
    end
    return plus(pointer, args[name] and args[name][i + 1] or ("%s[%d]"):format(name, i))
  end
  local function joined(i)
    return plus(joins and "d" or "s", i * size)
  end
  local from, to = joins and row or joined, joins and joined or row
  local step = size // key.width
  local few = key.a * ((args.inner or math.huge) / step) <= 12
  ---@type Holes
  local holes = { step = step, unroll = unrolling(args, few) }
  if key.b > 0 then
    local values = zip.network(b, key, from)
    for _, value in ipairs(values) do
      b:name(value)
    end
    holes.load = b:take()
    for i, value in ipairs(values) do
      b.target.stream_lanes(b, to(i - 1), value)
    end
    holes.stream = b:take()
  end
  zip.build(b, key, from, to)
  holes.body = b:take()
  table.insert(
    locals,
    text.template(key.b > 0 and "tile/streamed_interleave.c" or "tile/steps.c", holes)
  )
  return table.concat(locals, "\n")
end
tiles.deinterleave = tiles.interleave

local TRANSPOSES = { "transpose", "stream", "strided", "staged", "drained", "fetched", "picked" }
for _, kind in ipairs(TRANSPOSES) do
  tiles[kind] = transposes.body
end

return tiles
