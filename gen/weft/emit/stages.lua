--- Warp stages for one target: the shared text, and a table of its instances.
local Builder = require("weft.vector.builder")
local text = require("weft.text")
local tile = require("weft.emit.tile")
local zip = require("weft.vector.zip")

local stages = {}

local TAPS = { linear = 2, nearest = 1, cubic = 4 }
local CELLS = { f32 = "f32", f16 = "f16", s8 = "byte", u8 = "byte" }
local BYTES = { f32 = 4, f16 = 2, s8 = 1, u8 = 1 }
local TEMPLATES = { "lanes", "positions", "sampling", "storing", "keeping", "blending", "deep" }
local VECTOR_TEMPLATES = { "windows", "quads", "octets", "charts", "direct", "lines" }
local TAKES_TAPS = "const weft_read *read, const weft_taps *x, const weft_taps *y, "
local SAMPLES = TAKES_TAPS .. "int from, int to, weft_samples *out"
local FUSES = TAKES_TAPS .. "const weft_write *write, int width, int rows"
local AIMS = "const weft_frame *frame, int32_t pixel, int32_t row, weft_taps *x, weft_taps *y"
local PARAMETERS = {
  locate = "const weft_frame *frame, weft_taps *x, weft_taps *y, int at",
  aim = AIMS,
  aim_octets = AIMS,
  survey = "const weft_frame *frame, int shortest, weft_survey *found",
  find_spans = "const weft_frame *frame, int width, weft_spans *spans",
  uncover = "const weft_taps *y, int count, float value, float *samples",
  fold = "weft_taps *taps, int count, weft_border border, int32_t extent, int32_t stride",
  blend = "const void *const *rows, const float *weights, int taps, float bias, int count, "
    .. "uint8_t *dst, int64_t ahead",
  chart_lines = "weft_lines *lines",
  resize_lines = "weft_lines *lines, const weft_read *read, const weft_write *write, int64_t top, "
    .. "int64_t bottom",
  colour = "const weft_source *sources, int count, const float *colours, const float *value, "
    .. "weft_samples *out",
  store = "const weft_write *write, weft_samples *samples, int pitch, int width, int rows",
  fuse = FUSES,
  keep = FUSES,
  fuse_octets = FUSES,
  deep = FUSES,
  quads = FUSES,
  sample_packed = SAMPLES,
  sample_folded = SAMPLES,
  sample_row = SAMPLES,
}

--- The stores that narrow or interleave words, from the same networks as the moves'.
---@param target Target
---@return string[]
local function derived_stores(target)
  local size, functions = math.max(target.vector, 4), {}
  local function define(name, build)
    local b = Builder.new(target)
    build(b)
    local holes = { name = name, constants = b.constants, body = b:take() }
    table.insert(
      functions,
      text.fill(
        "INLINE void ${name}(uint8_t *dst, const words *from) {\n  ${constants}\n  ${body}\n}\n",
        holes
      )
    )
  end
  for kept = 1, 3 do
    define("store_low" .. kept, function(b)
      local labels, want = {}, {}
      for p = 0, size - 1 do
        labels[p + 1], want[p + 1] = p, p < size // 4 * kept and p // kept * 4 + p % kept
      end
      local value = b:load(size, { "(const uint8_t *)from" }, labels)
      target.store(b, "dst", b:gather(Builder.index({ value }), want), size // 4 * kept)
    end)
    define("store_zipped" .. kept + 1, function(b)
      local key = { kind = "interleave", vector = target.vector, width = 4, a = kept + 1, b = 0 }
      zip.build(b, key, function(i)
        return text.plus("(const uint8_t *)from", i * size)
      end, function(i)
        return text.plus("dst", i * size)
      end)
    end)
  end
  return functions
end

--- The text that every warp of a file shares.
---@param target Target
---@return string
function stages.prelude(target)
  local holes =
    { attribute = target.attribute, primitives = target.lanes(), derived = derived_stores(target) }
  local parts = {}
  for _, names in ipairs({ TEMPLATES, target.vector > 0 and VECTOR_TEMPLATES or nil }) do
    for _, name in ipairs(names) do
      table.insert(parts, text.template("warp/" .. name .. ".h", holes))
    end
  end
  return table.concat(parts, "\n\n")
end

---@alias AddStage fun(field: string, name: string, stage: string, ...: string|integer|boolean)

---@param add AddStage
---@param interpolation string
---@param cells string[]
---@param counts integer[] of channels
local function add_sampling(add, interpolation, cells, counts)
  local taps, group =
    TAPS[interpolation], ("by_interpolation[WEFT_%s]."):format(interpolation:upper())
  for _, stage in ipairs({ "locate", "aim", "fold", "survey" }) do
    add(group .. stage, stage .. "_" .. interpolation, stage, taps)
  end
  for _, cell in ipairs(cells) do
    local constant = "WEFT_CELL_" .. cell:upper()
    local field, name = ("%sfilters[%s]."):format(group, constant), interpolation .. "_" .. cell
    add(field .. "folded", name .. "_folded", "sample_folded", constant, taps, taps)
    add(field .. "folded_row", name .. "_folded_row", "sample_folded", constant, taps, 0)
    for _, count in ipairs(counts) do
      local index, prefix = ("[%d]"):format(count - 1), name .. "x" .. count
      add(field .. "packed" .. index, prefix, "sample_packed", constant, count, taps)
      add(
        field .. "packed_row" .. index,
        prefix .. "_row",
        "sample_row",
        constant,
        count,
        taps,
        "GATHERED"
      )
      if cell == "byte" then
        add(
          field .. "near_row" .. index,
          prefix .. "_near_row",
          "sample_row",
          constant,
          count,
          taps,
          "NEAR"
        )
      end
    end
  end
end

---@param add AddStage
---@param dtype string
---@param counts integer[]
local function add_stores(add, dtype, counts)
  for _, count in ipairs(counts) do
    local constant = "WEFT_" .. dtype:upper()
    add(
      ("store[%s][%d]"):format(constant, count - 1),
      ("store_%sx%d"):format(dtype, count),
      "store",
      constant,
      count
    )
  end
end

---@param add AddStage
---@param interpolation string
---@param dtype string
---@param count integer
local function add_fused(add, interpolation, dtype, count)
  local constant = "WEFT_" .. dtype:upper()
  local field = ("by_interpolation[WEFT_%s].fused[%s][%d]"):format(
    interpolation:upper(),
    constant,
    count - 1
  )
  add(
    field,
    ("%s_%sx%d_fused"):format(interpolation, dtype, count),
    "fuse",
    constant,
    count,
    TAPS[interpolation],
    constant,
    count,
    false
  )
end

--- Nearest sampling keeps any type, and linear sampling keeps bytes.
---@param add AddStage
---@param interpolation string
---@param dtype string
---@param count integer
local function add_kept(add, interpolation, dtype, count)
  local pixel, taps = BYTES[dtype] * count, TAPS[interpolation]
  if taps == 1 or (taps == 2 and BYTES[dtype] == 1) then
    local field = ("by_interpolation[WEFT_%s].kept[WEFT_%s][%d]"):format(
      interpolation:upper(),
      dtype:upper(),
      count - 1
    )
    local name = ("%s_%sx%d_kept"):format(interpolation, taps == 1 and "byte" or dtype, pixel)
    add(field, name, "keep", pixel, taps, taps == 2 and dtype == "s8")
  end
end

---@param add AddStage
---@param interpolation string
---@param dtype string
local function add_deep(add, interpolation, dtype)
  local constant = "WEFT_" .. dtype:upper()
  add(
    ("by_interpolation[WEFT_%s].deep[%s]"):format(interpolation:upper(), constant),
    ("%s_%s_deep"):format(interpolation, dtype),
    "deep",
    constant,
    TAPS[interpolation]
  )
end

---@param interpolation string
---@param dtype string
---@param count integer
---@return boolean
local function has_quads(interpolation, dtype, count)
  return TAPS[interpolation] > 1 and BYTES[dtype] > 1 and count >= 3
end

---@param add AddStage
---@param interpolation string
---@param dtype string a float
---@param count integer 3 or 4
local function add_quads(add, interpolation, dtype, count)
  local cell, taps = "WEFT_CELL_" .. dtype:upper(), TAPS[interpolation]
  local field = ("by_interpolation[WEFT_%s].quads[%s][%d]"):format(
    interpolation:upper(),
    cell,
    count - 3
  )
  local name = ("%s_%sx%d_whole"):format(interpolation, dtype, count)
  add(field .. "[false]", name .. "_folded", "quads", cell, count, taps, false)
  add(field .. "[true]", name, "quads", cell, count, taps, true)
end

---@param add AddStage
---@param interpolation string
---@param cells string[]
local function add_lines(add, interpolation, cells)
  local taps, group =
    TAPS[interpolation], ("by_interpolation[WEFT_%s]."):format(interpolation:upper())
  add(group .. "chart", "chart_" .. interpolation, "chart_lines", taps)
  for _, cell in ipairs(cells) do
    local constant = "WEFT_CELL_" .. cell:upper()
    local field = ("%sfilters[%s].resize"):format(group, constant)
    add(field, ("%s_%s_resize"):format(interpolation, cell), "resize_lines", constant, taps)
  end
end

---@param add AddStage
---@param interpolation string linear or nearest
local function add_octets(add, interpolation)
  local group = ("by_interpolation[WEFT_%s]."):format(interpolation:upper())
  for _, stage in ipairs({ "aim_octets", "fuse_octets" }) do
    add(group .. stage, stage .. "_" .. interpolation, stage, TAPS[interpolation])
  end
end

---@param add AddStage
---@param dtype string
local function add_blend(add, dtype)
  local constant = "WEFT_" .. dtype:upper()
  add(("blend[%s]"):format(constant), "blend_to_" .. dtype, "blend", constant)
end

--- Single channels serve any layout and strides, so every problem gets those too.
---@param add AddStage
---@param warp Warp
---@param has_vectors boolean
local function add_problem(add, warp, has_vectors)
  local yuv, src, dst = warp.format ~= "plain", warp.src, warp.dst
  local packed = yuv and 2 or src.layout == "nhwc" and src.channels <= 4 and src.channels or 1
  local out_packed = dst.layout == "nhwc" and dst.channels <= 4 and dst.channels or 1
  add_sampling(add, warp.interpolation, { CELLS[src.dtype] }, { 1, packed > 1 and packed or nil })
  add_stores(add, dst.dtype, { 1, out_packed > 1 and out_packed or nil })
  if has_vectors and not yuv and packed == out_packed then
    add_lines(add, warp.interpolation, { CELLS[src.dtype] })
    if dst.dtype ~= "f32" then
      add_blend(add, dst.dtype)
    end
  end
  if src.layout == "nhwc" and src.channels > 4 then
    add_deep(add, warp.interpolation, src.dtype)
  end
  if yuv then
    add("colour", "to_rgb", "colour")
  elseif src.dtype == dst.dtype and packed == out_packed then
    add_fused(add, warp.interpolation, src.dtype, packed)
    add_kept(add, warp.interpolation, src.dtype, packed)
    if has_vectors and has_quads(warp.interpolation, src.dtype, packed) then
      add_quads(add, warp.interpolation, src.dtype, packed)
    end
    local in_bytes = packed == 1 and CELLS[src.dtype] == "byte"
    if has_vectors and in_bytes and warp.interpolation ~= "cubic" then
      add_octets(add, warp.interpolation)
    end
  elseif packed == src.channels and dst.channels >= 1 and dst.channels <= 4 then
    local from, to = "WEFT_" .. src.dtype:upper(), "WEFT_" .. dst.dtype:upper()
    add(
      "converts",
      "converts",
      "fuse",
      from,
      packed,
      TAPS[warp.interpolation],
      to,
      dst.channels,
      dst.layout == "nchw"
    )
  end
end

--- Defines `const weft_warp_stages <symbol>`: for one problem, or else for all.
---@param target Target
---@param symbol string
---@param warp? Warp
---@return string
function stages.define(target, symbol, warp)
  local functions, fields =
    {}, {
      ".window = WINDOW, .window_lanes = WINDOW_LANES, .split_window = SPLIT_WINDOW,",
      ".lanes = LANES,",
    }
  local defined = {}
  ---@type AddStage
  local function add(field, name, stage, ...)
    local arguments = {}
    for i, constant in ipairs({ ... }) do
      arguments[i] = tostring(constant)
    end
    for parameter in (PARAMETERS[stage] .. ","):gmatch("([%w_]+),") do
      table.insert(arguments, parameter)
    end
    name = warp and symbol .. "_" .. name or name
    if not defined[name] then
      local call = ("%s(%s);"):format(stage, table.concat(arguments, ", "))
      table.insert(functions, tile.define(target, name, PARAMETERS[stage], call))
      defined[name] = true
    end
    table.insert(fields, (".%s = %s,"):format(field, name))
  end
  add("span", "spans", "find_spans")
  add("uncover", "add_rim", "uncover")
  add_blend(add, "f32")
  if warp then
    add_problem(add, warp, target.vector > 0)
  else
    for _, interpolation in ipairs(text.sorted_keys(TAPS)) do
      add_sampling(add, interpolation, { "f32", "f16", "byte" }, { 1, 2, 3, 4 })
      if target.vector > 0 then
        add_lines(add, interpolation, { "f32", "f16", "byte" })
      end
    end
    for _, dtype in ipairs(text.sorted_keys(CELLS)) do
      if target.vector > 0 and dtype ~= "f32" then
        add_blend(add, dtype)
      end
      add_stores(add, dtype, { 1, 2, 3, 4 })
      for _, interpolation in ipairs(text.sorted_keys(TAPS)) do
        add_deep(add, interpolation, dtype)
        for count = 1, 4 do
          add_kept(add, interpolation, dtype, count)
          if target.vector > 0 and has_quads(interpolation, dtype, count) then
            add_quads(add, interpolation, dtype, count)
          end
        end
      end
      for _, count in ipairs(CELLS[dtype] == "byte" and { 1, 3, 4 } or { 1 }) do
        add_fused(add, "linear", dtype, count)
      end
    end
    for _, interpolation in ipairs(target.vector > 0 and { "linear", "nearest" } or {}) do
      add_octets(add, interpolation)
    end
    add("colour", "to_rgb", "colour")
  end
  return text.fill(
    "${functions}\n\nconst weft_warp_stages ${symbol} = {\n    ${fields}\n};\n",
    { functions = functions, symbol = symbol, fields = fields }
  )
end

return stages
