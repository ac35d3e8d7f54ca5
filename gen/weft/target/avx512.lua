--- AVX-512 with VBMI, whose byte shuffles reach across a register. Narrower registers use AVX2.
local Builder = require("weft.vector.builder")
local avx2 = require("weft.target.avx2")

---@class Avx512: Avx2
local avx512 = setmetatable(
  { name = "avx512", vector = 64, attribute = "WEFT_AVX512 " },
  { __index = avx2 }
)

function avx512.lanes()
  return avx2.x86_lanes("avx512", 64)
end

function avx512.reach(size)
  return size == 64 and 64 or 16
end

function avx512.load(b, size, address, count)
  if size < 64 or count == size then
    return avx2.load(b, size, address, count)
  end
  return b:op(64, ("_mm512_maskz_loadu_epi8(0x%x, %s)"):format((1 << count) - 1, address))
end

function avx512.store(b, address, value, count)
  if value.size < 64 or count == value.size then
    return avx2.store(b, address, value, count)
  elseif count == 16 or count == 32 then
    return avx2.store(b, address, b:op(32, "_mm512_castsi512_si256(%s)", value), count)
  end
  b:statement(("_mm512_mask_storeu_epi8(%s, 0x%x, %%s);"):format(address, (1 << count) - 1), value)
end

function avx512.join(b, low, high)
  if low.size < 32 then
    return avx2.join(b, low, high)
  end
  return b:op(64, "_mm512_inserti64x4(_mm512_castsi256_si512(%s), %s, 1)", low, high)
end

--- The index for a pattern, in the widest unit that it allows, and that unit's bits.
---@param b Builder
---@param pattern Labels
---@return Value, integer
local function index_of(b, pattern)
  local grain = 8
  while not Builder.coarsen(pattern, grain) do
    grain = grain // 2
  end
  return avx2.constant(b, grain, assert(Builder.coarsen(pattern, grain))), 8 * grain
end

function avx512.permute(b, x, pattern)
  if x.size < 64 then
    return avx2.permute(b, x, pattern)
  end
  local index, bits = index_of(b, pattern)
  return b:op(64, ("_mm512_permutexvar_epi%d(%%s, %%s)"):format(bits), index, x)
end

function avx512.permute2(b, x, y, pattern)
  if x.size < 64 then
    return avx2.permute2(b, x, y, pattern)
  end
  local lanes = Builder.coarsen(pattern, 16)
  if lanes and math.max(lanes[1], lanes[2]) < 4 and math.min(lanes[3], lanes[4]) >= 4 then
    local control = lanes[1] | lanes[2] << 2 | lanes[3] % 4 << 4 | lanes[4] % 4 << 6
    return b:op(64, ("_mm512_shuffle_i64x2(%%s, %%s, 0x%x)"):format(control), x, y)
  end
  local index, bits = index_of(b, pattern)
  return b:op(64, ("_mm512_permutex2var_epi%d(%%s, %%s, %%s)"):format(bits), x, index, y)
end

function avx512.blend(b, x, y, takes_y)
  if x.size < 64 then
    return avx2.blend(b, x, y, takes_y)
  end
  return b:op(64, ("_mm512_mask_blend_epi8(0x%x, %%s, %%s)"):format(avx2.mask(takes_y, 1)), x, y)
end

function avx512.lookup(b, base, window, index)
  if window.size < 64 then
    return avx2.lookup(b, base, window, index)
  end
  local found = b:op(64, "_mm512_permutexvar_epi8(%s, %s)", index, window)
  return base
      and b:op(64, "_mm512_mask_blend_epi8(_mm512_movepi8_mask(%s), %s, %s)", index, found, base)
    or found
end

return avx512
