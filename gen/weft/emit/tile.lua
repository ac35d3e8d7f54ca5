--- Wraps a tile's body in a function that declares just the numbers that the body uses.
local Builder = require("weft.vector.builder")
local text = require("weft.text")
local tiles = require("weft.emit.tiles")

local tile = {}

---@class TileKey
---@field kind string
---@field vector integer
---@field width integer
---@field a integer
---@field b integer

--- The fields of weft_tile_args, with each loop's flattened. Those that are nil are not constant.
---@class TileArgs
---@field [string] integer|integer[]|nil
---@field width? integer
---@field block? integer
---@field unroll? integer from tuning
---@field src_rows? integer[]
---@field dst_rows? integer[]
---@field windows? integer[]
---@field index? integer[]

--- In the order of weft_tile_args.
tile.numbers = {
  "width",
  "outer",
  "outer_src",
  "outer_dst",
  "outer_period",
  "inner",
  "inner_src",
  "inner_dst",
  "inner_period",
  "band",
  "depth",
  "align",
  "ahead",
  "stream",
  "block",
  "next",
}
local ARRAYS = {
  { "src_rows", "int64_t" },
  { "dst_rows", "int64_t" },
  { "windows", "int32_t" },
  { "index", "uint8_t" },
}
local KINDS = {
  copy = 0,
  fill = 1,
  ["repeat"] = 2,
  shuffle = 3,
  interleave = 4,
  deinterleave = 5,
  transpose = 6,
  stream = 7,
  strided = 8,
  staged = 9,
  drained = 10,
  fetched = 11,
  picked = 12,
}
local COVERS = { [0] = "_loop", "", "_twice" }

--- The arguments of WEFT_KEY, which also sort as the runtime expects.
---@param key TileKey
---@return integer[]
function tile.key_numbers(key)
  return { KINDS[key.kind], key.vector, key.width, key.a, key.b }
end

--- A name such as transpose16x16_w4_v64: kind, shape, element width and register size.
---@param key TileKey
---@return string
function tile.name(key)
  local suffix = key.vector > 0 and "_v" .. key.vector or ""
  if (key.kind == "copy" or key.kind == "fill") and not COVERS[key.a] then
    return (key.vector > 0 and "streamed_" or "block_") .. key.kind
  elseif key.kind == "copy" or key.kind == "fill" then
    return key.kind .. key.width .. COVERS[key.a] .. suffix
  elseif key.kind == "repeat" then
    return key.kind .. key.width .. COVERS[key.a] .. suffix
  elseif key.kind == "shuffle" then
    return key.kind .. key.a .. (key.b > 0 and "x" .. key.b or "") .. suffix
  elseif key.kind == "interleave" and key.b > 0 then
    return ("streamed_interleave%d_w%d%s"):format(key.a, key.width, suffix)
  end
  return ("%s%d%s_w%d%s"):format(
    key.kind,
    key.a,
    key.b > 0 and "x" .. key.b or "",
    key.width,
    suffix
  )
end

---@param name string
---@return string
local function at_run_time(name)
  if name == "outer" or name == "inner" then
    return name .. "_count"
  end
  return "t->" .. name:gsub("^(%a%a%aer)_", "%1.")
end

--- The statements of a tile's function, and the set of words in them.
---@param target Target
---@param key TileKey
---@param args TileArgs
---@return string, table<string, true>
function tile.body(target, key, args)
  local b = Builder.new(target)
  local body = tiles[key.kind](b, key, args)
  local used, lines = {}, b.constants
  for word in body:gsub("/%*.-%*/", ""):gmatch("[%a_][%w_]*") do
    used[word] = true
  end
  for i = #lines, 1, -1 do
    if not used[lines[i]:match("k%d+")] then
      table.remove(lines, i)
    end
  end
  for _, array in ipairs(ARRAYS) do
    local name, type = array[1], array[2]
    if used[name] and args[name] then
      table.insert(
        lines,
        ("static const %s %s[] = %s;"):format(
          type,
          name,
          text.braces(args[name] --[[@as integer[] ]])
        )
      )
    elseif used[name] then
      table.insert(lines, ("const %s *const %s = t->%s;"):format(type, name, name))
    end
  end
  local groups = {}
  for _, name in ipairs(tile.numbers) do
    if used[name] then
      local group = name:match("^%a%a%aer") or "other"
      groups[group] = groups[group] or {}
      table.insert(groups[group], ("%s = %s"):format(name, args[name] or at_run_time(name)))
    end
  end
  for _, group in ipairs({ "outer", "inner", "other" }) do
    lines[#lines + 1] = groups[group]
      and "const int64_t " .. table.concat(groups[group], ", ") .. ";"
  end
  lines[#lines + 1] = body
  return table.concat(lines, "\n"), used
end

---@param target Target
---@param name string
---@param parameters string
---@param body string
---@return string
function tile.define(target, name, parameters, body)
  local holes = { attribute = target.attribute, name = name, parameters = parameters, body = body }
  return text.fill("${attribute}static void ${name}(${parameters}) {\n  ${body}\n}\n", holes)
end

return tile
