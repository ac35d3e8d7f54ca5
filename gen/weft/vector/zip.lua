--- The network that interleaves k rows, as a list of layouts. Read backward, it de-interleaves.
---
--- Each factor of two is a stage of zips. What is left is odd, and so coprime with the register's
--- length: one permute puts each row's elements in their final columns, and blends rotate each
--- column through the registers, by one bit of its distance at a time.
local Builder = require("weft.vector.builder")

local zip = {}

--- Builds a register lane by lane. `pick(p)` names the register and unit behind unit `p`.
---@param size integer
---@param reach integer bytes in a lane
---@param grain integer bytes in a unit
---@param pick fun(p: integer): Labels, integer
---@return Labels
local function arrange(size, reach, grain, pick)
  local labels = {}
  for p = 0, reach // grain - 1 do
    local from, unit = pick(p)
    for lane = 0, size - 1, reach do
      table.move(
        from,
        lane + unit * grain + 1,
        lane + (unit + 1) * grain,
        lane + p * grain + 1,
        labels
      )
    end
  end
  return labels
end

--- The layouts that interleave an odd number of registers.
---@param rows Labels[]
---@param reach integer
---@param grain integer
---@return Labels[][]
local function odd_layouts(rows, reach, grain)
  local ways, size, units = #rows, #rows[1], reach // grain
  local first, distance = {}, {}
  for t = 0, ways - 1 do
    local row, holder = t * units % ways, {}
    for i = 0, units - 1 do
      holder[(i * ways + row) % units] = i
    end
    first[t + 1] = arrange(size, reach, grain, function(p)
      return rows[row + 1], holder[p]
    end)
    distance[row] = t
  end
  local bits = math.ceil(math.log(ways, 2))
  local masks = { -1 } -- with few columns, one stage that blends them all is shorter
  if math.min(units, ways) - 1 > bits then
    for bit = 1, bits do
      masks[bit] = 1 << bit - 1
    end
  end
  local layouts = { first }
  for _, mask in ipairs(masks) do
    local before, after = layouts[#layouts], {}
    for t = 0, ways - 1 do
      after[t + 1] = arrange(size, reach, grain, function(p)
        return before[(t + (distance[p % ways] & mask)) % ways + 1], p
      end)
    end
    layouts[#layouts + 1] = after
  end
  return layouts
end

---@param lists Labels[][]
---@return Labels[]
local function flatten(lists)
  local all = {}
  for _, list in ipairs(lists) do
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end

---@param ways integer
---@param width integer
---@param size integer
---@param reach integer
---@return Labels[][]
local function layouts_of(ways, width, size, reach)
  local streams, joined = {}, {}
  for row = 0, ways - 1 do
    streams[row + 1], joined[row + 1] = { {} }, {}
    for p = 0, size - 1 do
      local element = (row * size + p) // width
      streams[row + 1][1][p + 1] = row * size + p
      joined[row + 1][p + 1] = element % ways * size + element // ways * width + p % width
    end
  end
  local layouts, grain = { flatten(streams) }, width
  while #streams % 2 == 0 and grain < reach do
    local merged = {}
    for i = 1, #streams // 2 do
      merged[i] = {}
      for j = 0, 2 * #streams[1] - 1 do
        merged[i][j + 1] = arrange(size, reach, grain, function(p)
          return streams[2 * i - 1 + p % 2][j // 2 + 1], (j % 2 * reach // grain + p) // 2
        end)
      end
    end
    streams, grain = merged, 2 * grain
    layouts[#layouts + 1] = flatten(streams)
  end
  if #streams > 1 and grain < reach then
    local base = #layouts
    for j = 1, #streams[1] do
      local rows = {}
      for i, stream in ipairs(streams) do
        rows[i] = stream[j]
      end
      for stage, layout in ipairs(odd_layouts(rows, reach, grain)) do
        layouts[base + stage] = flatten({ layouts[base + stage] or {}, layout })
      end
    end
  end
  layouts[#layouts + 1] = joined
  return layouts
end

--- Loads `ways` registers, and runs the network one way or the other.
---@param b Builder
---@param key TileKey
---@param source fun(i: integer): string the address of register `i`, from 0
---@return Value[]
function zip.network(b, key, source)
  local size = math.max(key.vector, key.width) -- portable C holds one element at a time
  local layouts = layouts_of(key.a, key.width, size, b.target.reach(size))
  local first, last, step = 1, #layouts, 1
  if key.kind == "deinterleave" then
    first, last, step = last, first, -1
  end
  local values = {}
  for i, labels in ipairs(layouts[first]) do
    values[i] = b:load(size, { source(i - 1) }, labels)
  end
  for stage = first + step, last, step do
    local index = Builder.index(values)
    for i, labels in ipairs(layouts[stage]) do
      values[i] = b:gather(index, labels)
    end
  end
  return values
end

--- The same, and stores the result.
---@param b Builder
---@param key TileKey
---@param source fun(i: integer): string
---@param destination fun(i: integer): string
function zip.build(b, key, source, destination)
  for i, value in ipairs(zip.network(b, key, source)) do
    b.target.store(b, destination(i - 1), value, value.size)
  end
end

return zip
