--- AVX2, in registers of 16 and 32 bytes. Byte shuffles stay within a 16-byte lane.
local Builder = require("weft.vector.builder")
local portable = require("weft.target.portable")
local text = require("weft.text")

---@class Avx2: Target
local avx2 = {
  name = "avx2",
  vector = 32,
  guard = "defined(WEFT_X86)",
  attribute = "WEFT_AVX2 ",
  prelude = "#include <immintrin.h>",
}

--- Spells an intrinsic for a register size: `@` is its prefix and `#` its bits.
---@param size integer
---@param code string
---@return string
function avx2.spell(size, code)
  return (code:gsub("@", size == 16 and "_mm" or "_mm" .. 8 * size):gsub("#", tostring(8 * size)))
end
local spell = avx2.spell

---@param b Builder
---@param grain integer
---@param items integer[]
---@return Value
function avx2.constant(b, grain, items)
  return avx2.load(b, grain * #items, b:array(grain, items), grain * #items)
end

---@param name string
---@param size integer
---@return string
function avx2.x86_lanes(name, size)
  local holes = {
    vector = text.template("lanes/vector.h", {}),
    mm = spell(size, "@"),
    raw = avx2.type(size),
    half = avx2.type(size // 2),
    first_bytes = ("0, 0x04040404, 0x08080808, 0x0c0c0c0c"):rep(size // 16, ", "),
  }
  return text.template("lanes/" .. name .. ".h", { x86 = text.template("lanes/x86.h", holes) })
end

function avx2.lanes()
  return avx2.x86_lanes("avx2", 32)
end

function avx2.type(size)
  return size < 16 and portable.type(size) or spell(size, "__m#i")
end

function avx2.reach()
  return 16
end

function avx2.load(b, size, address, count)
  if size < 16 then
    return portable.load(b, size, address, count)
  elseif count == size then
    return b:op(size, spell(size, "@_loadu_si#((const void *)(%s))"):format(address))
  elseif count > 16 then
    return avx2.join(
      b,
      avx2.load(b, 16, address, 16),
      avx2.load(b, 16, address .. " + 16", count - 16)
    )
  elseif count == 12 then
    local last = portable.load(b, 4, address .. " + 8", 4)
    return b:op(16, "_mm_insert_epi32(%s, (int)%s, 2)", avx2.load(b, 16, address, 8), last)
  end
  local convert = count == 8 and "_mm_cvtsi64_si128((int64_t)%s)" or "_mm_cvtsi32_si128((int)%s)"
  return b:op(16, convert, portable.load(b, count, address, count))
end

function avx2.high_lane(b, value)
  return b:op(16, "_mm256_extracti128_si256(%s, 1)", value)
end

function avx2.store(b, address, value, count)
  if value.size < 16 then
    portable.store(b, address, value, count)
  elseif count == value.size then
    b:statement(spell(count, "@_storeu_si#((void *)(%s), %%s);"):format(address), value)
  elseif value.size == 32 and count <= 16 then
    avx2.store(b, address, b:op(16, "_mm256_castsi256_si128(%s)", value), count)
  elseif count > 16 then
    avx2.store(b, address, value, 16)
    avx2.store(b, address .. " + 16", avx2.high_lane(b, value), count - 16)
  else
    if count >= 8 then
      b:statement(("_mm_storel_epi64((void *)(%s), %%s);"):format(address), value)
    end
    if count % 8 == 4 then
      local last = b:op(4, ("(uint32_t)_mm_extract_epi32(%%s, %d)"):format(count // 8 * 2), value)
      portable.store(b, count == 4 and address or address .. " + 8", last, 4)
    end
  end
end

function avx2.stream(b, address, value)
  b:statement(spell(value.size, "@_stream_si#((void *)(%s), %%s);"):format(address), value)
end

function avx2.stream_lanes(b, address, value)
  avx2.stream(b, address, b:op(16, "_mm256_castsi256_si128(%s)", value))
  avx2.stream(b, address .. " + 16", avx2.high_lane(b, value))
end

function avx2.splat(b, size, scalar)
  local bits = 8 * scalar.size
  local suffix = bits == 64 and size < 64 and "x" or ""
  return b:op(
    size,
    spell(size, ("@_set1_epi%d%s((int%d_t)%%s)"):format(bits, suffix, bits)),
    scalar
  )
end

function avx2.join(b, low, high)
  return b:op(32, "_mm256_inserti128_si256(_mm256_castsi128_si256(%s), %s, 1)", low, high)
end

function avx2.zip(b, x, y, grain, high)
  return b:op(
    x.size,
    spell(x.size, ("@_unpack%s_epi%d(%%s, %%s)"):format(high and "hi" or "lo", 8 * grain)),
    x,
    y
  )
end

---@param b Builder
---@param x Value
---@param pattern Labels
---@return Value
local function shuffle_lanes(b, x, pattern)
  if Builder.follows(pattern, function(p)
    return p
  end) then
    return x
  end
  local index = {}
  for p, from in ipairs(pattern) do
    index[p] = from and from % 16 or 128
  end
  return b:op(x.size, spell(x.size, "@_shuffle_epi8(%s, %s)"), x, avx2.constant(b, 1, index))
end

--- Splits a permute of 32 bytes into one within lanes and one of whole words, in either order.
--- `moves` pairs a byte whose word travels whole with the byte that must share a lane with it.
---@param moves [integer, integer][]
---@return table<integer, integer>? word_at by lane * 8 + travelling word
local function share_words(moves)
  local word_at, used = {}, { [0] = 0, 0 }
  for _, move in ipairs(moves) do
    local lane = move[2] // 16
    local key = lane * 8 + move[1] // 4
    if not word_at[key] then
      word_at[key], used[lane] = lane * 4 + used[lane], used[lane] + 1
    end
  end
  return math.max(used[0], used[1]) <= 4 and word_at or nil
end

function avx2.permute(b, x, pattern)
  local by_source, by_result, crosses = {}, {}, false
  for p, from in ipairs(pattern) do
    if from then
      table.insert(by_source, { from, p - 1 })
      table.insert(by_result, { p - 1, from })
      crosses = crosses or from // 16 ~= (p - 1) // 16
    end
  end
  if not crosses then
    return shuffle_lanes(b, x, pattern)
  end
  local words_first = share_words(by_source)
  local word_at = words_first or assert(share_words(by_result), "no AVX2 permute for this pattern")
  local words, bytes = { 0, 1, 2, 3, 4, 5, 6, 7 }, {}
  for p = 1, 32 do
    bytes[p] = false
  end
  for _, move in ipairs(words_first and by_source or by_result) do
    local word = word_at[move[2] // 16 * 8 + move[1] // 4]
    if words_first then
      words[word + 1], bytes[move[2] + 1] = move[1] // 4, 4 * word + move[1] % 4
    else
      words[move[1] // 4 + 1], bytes[4 * word + move[1] % 4 + 1] = word, move[2]
    end
  end
  x = words_first and x or shuffle_lanes(b, x, bytes)
  x = b:op(32, "_mm256_permutevar8x32_epi32(%s, %s)", x, avx2.constant(b, 4, words))
  return words_first and shuffle_lanes(b, x, bytes) or x
end

function avx2.permute2(b, x, y, pattern)
  local lanes = Builder.coarsen(pattern, 16)
  if lanes then
    return b:op(
      32,
      ("_mm256_permute2x128_si256(%%s, %%s, 0x%d%d)"):format(lanes[2], lanes[1]),
      x,
      y
    )
  end
  local words, count = Builder.coarsen(pattern, 4), x.size // 4
  if not words then
    return nil
  end
  for i, word in ipairs(words) do -- each lane takes two words of x and the same way two of y
    if word ~= (i - 1) % 4 // 2 * count + (i - 1) // 4 * 4 + words[(i - 1) % 4 + 1] % 4 then
      return nil
    end
  end
  local control = words[1] % 4 | words[2] % 4 << 2 | words[3] % 4 << 4 | words[4] % 4 << 6
  local code = "@_castps_si#(@_shuffle_ps(@_castsi#_ps(%s), @_castsi#_ps(%s), " .. control .. "))"
  return b:op(x.size, spell(x.size, code), x, y)
end

--- One bit for each unit that takes `y`, or nil if a unit is split.
---@param takes_y Labels
---@param grain integer
---@return integer?
function avx2.mask(takes_y, grain)
  local bits = 0
  for p, taken in ipairs(takes_y) do
    if (taken == false) ~= (takes_y[(p - 1) // grain * grain + 1] == false) then
      return nil
    end
    bits = bits | (taken and 1 << (p - 1) // grain or 0)
  end
  return bits
end

function avx2.blend(b, x, y, takes_y)
  local words, halves = avx2.mask(takes_y, 4), avx2.mask(takes_y, 2)
  if words then
    return b:op(x.size, spell(x.size, ("@_blend_epi32(%%s, %%s, 0x%x)"):format(words)), x, y)
  elseif halves and (x.size == 16 or halves >> 8 == halves & 255) then
    return b:op(x.size, spell(x.size, ("@_blend_epi16(%%s, %%s, 0x%x)"):format(halves & 255)), x, y)
  end
  local mask = {}
  for p, taken in ipairs(takes_y) do
    mask[p] = taken and 255 or 0
  end
  return b:op(x.size, spell(x.size, "@_blendv_epi8(%s, %s, %s)"), x, y, avx2.constant(b, 1, mask))
end

function avx2.lookup(b, base, window, index)
  local found = b:op(window.size, spell(window.size, "@_shuffle_epi8(%s, %s)"), window, index)
  return base and b:op(base.size, spell(base.size, "@_blendv_epi8(%s, %s, %s)"), found, base, index)
    or found
end

return avx2
