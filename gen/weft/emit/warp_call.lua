--- The C that plans and runs one warp, for an entry's function or a graph's step.
local text = require("weft.text")

local warp_call = {}

---@param number number
---@return string
function warp_call.float(number)
  if number ~= number or math.abs(number) == math.huge then
    return number ~= number and "NAN" or number > 0 and "INFINITY" or "-INFINITY"
  end
  return ("%#.9gF"):format(number)
end

--- Arguments that the caller leaves out take the manifest's.
---@param warp Warp
---@return string[]
local function defaults(warp)
  local lines = {}
  for _, name in ipairs({ "channels", "scale", "bias", "value" }) do
    local items = {}
    for i, number in ipairs(warp[name] or {}) do
      items[i] = name == "channels" and number or warp_call.float(number)
    end
    if #items > 0 then
      table.insert(
        lines,
        ("static const %s %s[] = %s;"):format(
          name == "channels" and "int32_t" or "float",
          name,
          text.braces(items)
        )
      )
      table.insert(
        lines,
        name == "channels" and "if (!all.channels) all.channels = channels;"
          or ("if (!all.%s.count) all.%s = (weft_numbers){%d, %s};"):format(
            name,
            name,
            #items,
            name
          )
      )
    end
  end
  lines[#lines + 1] = warp.window
    and ("if (!all.window.width) all.window = (weft_rect)%s;"):format(text.braces(warp.window))
  lines[#lines + 1] = warp.images > 1 and ("if (!all.images) all.images = %d;"):format(warp.images)
    or nil
  lines[#lines + 1] = warp.images > 1 and "if (!all.count && !all.index) all.count = all.images;"
    or nil
  return lines
end

--- The parameters and body of a function that takes `args`, then any open sides.
---@param problem Problem
---@param library string
---@return string parameters, string body
function warp_call.print(problem, library)
  local warp, parameters, images = assert(problem.warp), { "const weft_warp_args *args" }, {}
  for _, side in ipairs({ { "src", "", 4 }, { "dst", "out_", 9 } }) do
    local image, extents = warp[side[1]], {}
    for k, name in ipairs({ "height", "width" }) do
      local open = problem.numbers[side[3] + k - 1] == math.mininteger
      extents[k] = open and side[2] .. name or image[name]
      parameters[#parameters + 1] = open and "int64_t " .. extents[k] or nil
    end
    images[side[1]] = ("{WEFT_%s, WEFT_%s, %s, %s, %d}"):format(
      image.dtype:upper(),
      image.layout:upper(),
      extents[1],
      extents[2],
      image.channels
    )
  end
  local holes = {
    src = images.src,
    dst = images.dst,
    defaults = defaults(warp),
    library = library,
    clip_horizon = warp.clip_horizon,
    full_range = warp.full_range,
  }
  for _, name in ipairs({ "border", "interpolation", "format", "yuv" }) do
    holes[name] = warp[name]:upper()
  end
  return table.concat(parameters, ", "), text.template("warp_call.c", holes)
end

return warp_call
