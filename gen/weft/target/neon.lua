--- NEON on little-endian AArch64.
local Builder = require("weft.vector.builder")
local portable = require("weft.target.portable")
local text = require("weft.text")

---@class Neon: Target
local neon = {
  name = "neon",
  vector = 16,
  guard = "defined(WEFT_ARM)",
  attribute = "",
  prelude = "#include <arm_neon.h>",
}

--- Converts an expression between bytes and wider units.
---@param code string
---@param from integer
---@param to integer
---@return string
local function cast(code, from, to)
  return from == to and code or ("vreinterpretq_u%d_u%d(%s)"):format(8 * to, 8 * from, code)
end

---@param b Builder
---@param name string
---@param grain integer
---@param x Value
---@param y Value
---@return Value
local function in_units(b, name, grain, x, y)
  local operand = cast("%s", 1, grain)
  return b:op(
    16,
    cast(("%s_u%d(%s, %s)"):format(name, 8 * grain, operand, operand), grain, 1),
    x,
    y
  )
end

---@param b Builder
---@param pattern Labels
---@return Value
local function index_of(b, pattern)
  return neon.load(b, 16, b:array(1, assert(Builder.coarsen(pattern, 1))), 16)
end

function neon.lanes()
  return text.template("lanes/neon.h", { vector = text.template("lanes/vector.h", {}) })
end

function neon.type(size)
  return size < 16 and portable.type(size) or "uint8x16_t"
end

function neon.reach()
  return 16
end

function neon.load(b, size, address, count)
  if size < 16 then
    return portable.load(b, size, address, count)
  elseif count == 16 then
    return b:op(16, ("vld1q_u8(%s)"):format(address))
  elseif count == 12 then
    local code = cast(("vsetq_lane_u32(%%s, %s, 2)"):format(cast("%s", 1, 4)), 4, 1)
    return b:op(16, code, portable.load(b, 4, address .. " + 8", 4), neon.load(b, 16, address, 8))
  end
  return neon.splat(b, 16, portable.load(b, count, address, count))
end

function neon.store(b, address, value, count)
  if value.size < 16 then
    portable.store(b, address, value, count)
  elseif count == 16 then
    b:statement(("vst1q_u8(%s, %%s);"):format(address), value)
  else
    if count >= 8 then
      b:statement(("vst1_u8(%s, vget_low_u8(%%s));"):format(address), value)
    end
    if count % 8 == 4 then
      local last =
        b:op(4, ("vgetq_lane_u32(%s, %d)"):format(cast("%s", 1, 4), count // 8 * 2), value)
      portable.store(b, count == 4 and address or address .. " + 8", last, 4)
    end
  end
end

--- Arm cores notice a run of whole lines and stream by themselves.
function neon.stream(b, address, value)
  neon.store(b, address, value, 16)
end

function neon.splat(b, size, scalar)
  return b:op(size, cast(("vdupq_n_u%d(%%s)"):format(8 * scalar.size), scalar.size, 1), scalar)
end

function neon.zip(b, x, y, grain, high)
  return in_units(b, high and "vzip2q" or "vzip1q", grain, x, y)
end

function neon.permute(b, x, pattern)
  return neon.lookup(b, nil, x, index_of(b, pattern))
end

function neon.permute2(b, x, y, pattern)
  for _, grain in ipairs({ 4, 2, 1 }) do
    for odd = 0, 1 do
      if
        Builder.follows(pattern, function(p)
          return (p // grain * 2 + odd) * grain + p % grain
        end)
      then
        return in_units(b, ("vuzp%dq"):format(odd + 1), grain, x, y)
      end
    end
  end
  return b:op(16, "vqtbl2q_u8((uint8x16x2_t){{%s, %s}}, %s)", x, y, index_of(b, pattern))
end

function neon.blend(b, x, y, takes_y)
  local mask = {}
  for p, taken in ipairs(takes_y) do
    mask[p] = taken and 255 or 0
  end
  return b:op(16, "vbslq_u8(%s, %s, %s)", index_of(b, mask), y, x)
end

function neon.lookup(b, base, window, index)
  if base then
    return b:op(16, "vqtbx1q_u8(%s, %s, %s)", base, window, index)
  end
  return b:op(16, "vqtbl1q_u8(%s, %s)", window, index)
end

return neon
