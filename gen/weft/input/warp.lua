--- A manifest's warp, with its defaults filled in and its open extents found.
local fail = require("weft.fail")
local host = require("weft.host")

local warp = {}

--- Sides that stand in for "?". Windows up to the smaller pair fit in both.
local SIDES = { { 1080, 1920 }, { 1083, 1925 } }

--- Checks what the runtime cannot, and fills in the defaults.
---@param spec Spec
function warp.complete(spec)
  for key, count in pairs({ shape = 4, size = 2, window = 4 }) do
    if spec[key] and #spec[key] ~= count then
      fail.with("warp: %s has %d numbers, not %d", key, #spec[key], count)
    end
  end
  spec.layout = spec.layout or "nhwc"
  spec.out_layout, spec.out_dtype = spec.out_layout or spec.layout, spec.out_dtype or spec.dtype
  if spec.shape and spec.shape[spec.layout == "nhwc" and 4 or 2] == "?" then
    fail.with('warp: the number of channels cannot be "?"')
  elseif spec.strides or spec.out_strides then
    fail.with("warp: its strides are arguments of each run")
  elseif spec.from and table.concat(spec.size):find("?", 1, true) then
    fail.with("warp: a graph needs fixed sizes")
  elseif spec.channels and #spec.channels == 0 then
    fail.with("warp: channels is empty")
  end
end

--- The entry's problem. Where it has a "?", its signature is a pattern and `samples` fit that.
---@param spec Spec
---@return Problem problem, Problem sample
function warp.lower(spec)
  local samples, first_side = {}, spec.layout == "nhwc" and 2 or 3
  for i, sides in ipairs(SIDES) do
    local shape, size = {}, {}
    for k, extent in ipairs(spec.shape) do
      shape[k] = extent == "?" and (sides[k - first_side + 1] or 1) or extent
    end
    for k, extent in ipairs(spec.size) do
      size[k] = extent == "?" and sides[k] or extent
    end
    samples[i] = fail.unless(
      spec.where,
      host.lower_warp(setmetatable({ shape = shape, size = size }, { __index = spec }))
    )
  end
  local numbers = {}
  for i, number in ipairs(samples[1].numbers) do
    numbers[i] = number == samples[2].numbers[i] and number or math.mininteger
  end
  return setmetatable(
    { numbers = numbers, signature = host.print_signature(numbers) },
    { __index = samples[1] }
  ),
    samples[1]
end

return warp
