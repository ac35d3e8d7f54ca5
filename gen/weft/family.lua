--- Families: an entry with "?" extents is lowered and scheduled at several stand-in sizes, and
--- whatever differs between them arrives at run time.
local fail = require("weft.fail")
local host = require("weft.host")
local tile = require("weft.emit.tile")

local family = {}

--- What makes the scheduler choose for a stand-in as it will when planning.
---@type Knobs
family.knobs = { stream = -1, ahead = -1, looped = 1 }

local ANY = math.mininteger

--- The family gets the tiles that these sizes use. Odd and unlike, they never merge by luck.
local SIZES = { 131, 263, 37, 19 }
--- These show which of a tile's numbers are not constant. Schedules change with alignment, so some
--- are powers of two, and the only tiles that they add are the staged ones that those need.
local PROBES = { 2, 3, 7, 67, 1031, 64, 256, 1024 }

--- Numbers that follow from sizes and alignments beyond any stand-in's.
local BY_CACHE = { ahead = true, next = true, stream = true, depth = true, align = true }

--- The entry with a stand-in for each "?", scaled so that it divides as the operator needs.
---@param spec Spec
---@param size integer
---@return Spec
local function stand_in(spec, size)
  local multiple = spec.op == "space_to_depth" and spec.block or 1
  for _, extent in ipairs(spec.op == "reshape" and spec.out_shape or {}) do
    multiple = multiple * math.max(extent, 1)
  end
  local shape = {}
  for k, extent in ipairs(spec.shape) do
    shape[k] = extent
    if extent == "?" then
      local channels = spec.op == "depth_to_space" and k == (spec.layout == "nhwc" and 4 or 2)
      local cropped = spec.op == "pad"
          and math.max(-(spec.before[k] or 0), 0) + math.max(-(spec.after[k] or 0), 0)
        or 0
      local spatial = spec.op ~= "space_to_depth"
        or (k > 1 and k ~= (spec.layout == "nhwc" and 4 or 2))
      shape[k] = size * (channels and spec.block * spec.block or spatial and multiple or 1)
        + cropped
      size = size + (size % 64 == 0 and 64 or 2)
      multiple = spec.op == "reshape" and 1 or multiple
    end
  end
  return setmetatable({ shape = shape }, { __index = spec })
end

---@param pattern integer[]
---@param numbers integer[]
---@return boolean
local function matches(pattern, numbers)
  for i, number in ipairs(pattern) do
    if number ~= ANY and number ~= numbers[i] then
      return false
    end
  end
  return true
end

--- The signature's pattern, and problems that match it. The first `leading` of them choose tiles.
---@param spec Spec
---@return {signature: string, numbers: integer[], samples: Problem[], leading: integer}
function family.of(spec)
  if spec.strides or spec.out_strides then
    fail.with('%s: %s: strides need a shape without "?"', spec.where, spec.op)
  end
  local samples, problem = {}, nil
  for _, size in ipairs(SIZES) do
    local sample, message = host.lower(stand_in(spec, size))
    samples[#samples + 1], problem = sample, message or problem
  end
  fail.unless(spec.where, #samples >= 2, problem)
  local pattern = table.move(samples[1].numbers, 1, #samples[1].numbers, 1, {})
  if #samples[2].numbers ~= #pattern or samples[2].numbers[1] ~= pattern[1] then
    fail.with(
      '%s: %s: its axes change with the size of a "?", so give that extent',
      spec.where,
      spec.op
    )
  end
  for i, number in ipairs(samples[2].numbers) do
    pattern[i] = number == pattern[i] and number or ANY
  end
  local result =
    { signature = host.print_signature(pattern), numbers = pattern, samples = {}, leading = 0 }
  local given = #samples
  for _, size in ipairs(PROBES) do
    samples[#samples + 1] = host.lower(stand_in(spec, size))
  end
  for i, sample in ipairs(samples) do
    if matches(pattern, sample.numbers) then
      table.insert(result.samples, sample)
      result.leading = i <= given and #result.samples or result.leading
    end
  end
  return result
end

--- A family's tiles for one target, each with the numbers on which all samples agree.
---@param kernel Kernel
---@param target Target
---@return TileSpec[]
function family.tiles(kernel, target)
  local specs, by_name, first_seen = {}, {}, {}
  for i, sample in ipairs(kernel.samples) do
    for _, pass in ipairs(host.schedule(sample.signature, target.name, family.knobs).passes) do
      local name = tile.name(pass.key)
      if not by_name[name] and (i <= kernel.leading or pass.key.kind == "staged") then
        by_name[name], first_seen[name] = { key = pass.key, args = {}, checked = true }, pass.args
        table.insert(specs, by_name[name])
      elseif by_name[name] then
        by_name[name].seen_again = by_name[name].seen_again or {}
        table.insert(by_name[name].seen_again, pass.args)
      end
    end
  end
  for name, spec in pairs(by_name) do
    for _, number in ipairs(spec.seen_again and tile.numbers or {}) do
      local agreed = not BY_CACHE[number] and first_seen[name][number] or nil
      for _, args in ipairs(spec.seen_again) do
        agreed = args[number] == agreed and agreed or nil
      end
      spec.args[number] = agreed
    end
  end
  return specs
end

return family
