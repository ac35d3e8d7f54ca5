--- Builds straight-line vector code. Every byte of every value carries a label, so a network only
--- says which labels it wants where, and `gather` finds the target's instructions for that.
local text = require("weft.text")

---@alias Labels (integer|false)[] one for each byte; false where it does not matter

---@class Value
---@field size integer bytes
---@field code string a format for the names of `args`
---@field args Value[]
---@field id integer
---@field type? string its C type, if not the target's plain vector
---@field name? string set once it is written out
---@field twins? Value[] all that are made from the same two inputs
---@field labels Labels

---@class Builder
---@field target Target
---@field constants string[] declarations for the top of the function
---@field private lines string[]
---@field private known table<string, Value>
---@field private twins table<string, Value[]>
---@field private arrays table<string, string>
---@field private ids integer
---@field private names integer
local Builder = {}
Builder.__index = Builder

---@param target Target
---@return Builder
function Builder.new(target)
  local fields = {
    target = target,
    constants = {},
    lines = {},
    known = {},
    twins = {},
    arrays = {},
    ids = 0,
    names = 0,
  }
  return setmetatable(fields, Builder)
end

--- An expression. It is written out once, when a statement first needs it.
---@param size integer
---@param code string
---@param ... Value
---@return Value
function Builder:op(size, code, ...)
  local args, inputs = { ... }, ""
  for _, arg in ipairs(args) do
    inputs = inputs .. " " .. arg.id
  end
  local key = code .. inputs
  if not self.known[key] then
    self.ids = self.ids + 1
    self.known[key] = { size = size, code = code, args = args, id = self.ids, labels = {} }
    if #args == 2 then
      self.twins[inputs] = self.twins[inputs] or {}
      table.insert(self.twins[inputs], self.known[key])
      self.known[key].twins = self.twins[inputs]
    end
  end
  return self.known[key]
end

--- The name of a constant array of `grain`-byte integers.
---@param grain integer
---@param items integer[]
---@return string
function Builder:array(grain, items)
  local braces = text.braces(items)
  local key = grain .. braces
  if not self.arrays[key] then
    self.arrays[key] = "k" .. #self.constants
    table.insert(
      self.constants,
      ("static const uint%d_t %s[] = %s;"):format(8 * grain, self.arrays[key], braces)
    )
  end
  return self.arrays[key]
end

---@param value Value
---@return boolean
local function holds_any(value)
  for _, label in ipairs(value.labels) do
    if label then
      return true
    end
  end
  return false
end

---@param value Value
---@return string
function Builder:name(value)
  if not value.name then
    local code = self:format(value.code, value.args)
    value.name = "v" .. self.names
    self.names = self.names + 1
    local type = value.type or self.target.type(value.size)
    table.insert(self.lines, ("const %s %s = %s;"):format(type, value.name, code))
    -- Both halves of a zip come together, so that its inputs free their registers at once.
    for _, twin in ipairs(value.twins or {}) do
      if holds_any(twin) then
        self:name(twin)
      end
    end
  end
  return value.name
end

---@private
---@param code string
---@param args Value[]
---@return string
function Builder:format(code, args)
  local names = {}
  for i, arg in ipairs(args) do
    names[i] = self:name(arg)
  end
  return #args == 0 and code or code:format(table.unpack(names))
end

---@param code string
---@param ... Value
function Builder:statement(code, ...)
  local line = self:format(code, { ... })
  table.insert(self.lines, line)
end

--- The lines since the last call.
---@return string[]
function Builder:take()
  local lines = self.lines
  self.lines = {}
  return lines
end

---@param value Value
---@param labels Labels
---@return Value
local function labelled(value, labels)
  value.labels = labels
  return value
end

--- Loads equal pieces, one from each address, into one register.
---@param size integer
---@param addresses string[]
---@param labels Labels
---@param count? integer bytes to read from a lone address, if not all
---@return Value
function Builder:load(size, addresses, labels, count)
  if #addresses == 1 then
    return labelled(self.target.load(self, size, addresses[1], count or size), labels)
  end
  local half = #addresses // 2
  local low = self:load(size // 2, table.move(addresses, 1, half, 1, {}), {})
  local high = self:load(size // 2, table.move(addresses, half + 1, #addresses, 1, {}), {})
  return labelled(self.target.join(self, low, high), labels)
end

--- Where byte `p` of a zip comes from, counting from 0 through both inputs.
---@param p integer
---@param size integer
---@param grain integer
---@param high boolean
---@return integer
local function zipped(p, size, grain, high)
  local unit = p % 16 // grain
  return unit % 2 * size + p // 16 * 16 + (high and 8 or 0) + unit // 2 * grain + p % grain
end

--- Interleaves the low or the high halves of each 16-byte lane.
---@param x Value
---@param y Value
---@param grain integer
---@param high boolean
---@return Value
function Builder:zip(x, y, grain, high)
  local labels = {}
  for p = 0, x.size - 1 do
    local from = zipped(p, x.size, grain, high)
    labels[p + 1] = (from < x.size and x or y).labels[from % x.size + 1] or false
  end
  return labelled(self.target.zip(self, x, y, grain, high), labels)
end

--- Whether each byte that matters comes from `rule(p)`. Both count from 0.
---@param pattern Labels
---@param rule fun(p: integer): integer
---@return boolean
function Builder.follows(pattern, rule)
  for p, from in ipairs(pattern) do
    if from and from ~= rule(p - 1) then
      return false
    end
  end
  return true
end

--- A byte pattern in units of `grain`, or nil if it splits one. Open units stay where they are.
---@param pattern Labels
---@param grain integer
---@return integer[]?
function Builder.coarsen(pattern, grain)
  local units = {}
  for p, from in ipairs(pattern) do
    local unit = (p - 1) // grain + 1
    if from then
      if from % grain ~= (p - 1) % grain or (units[unit] or from // grain) ~= from // grain then
        return nil
      end
      units[unit] = from // grain
    end
  end
  for unit = 1, #pattern // grain do
    units[unit] = units[unit] or unit - 1
  end
  return units
end

---@private
---@param x Value
---@param y Value
---@param pattern Labels counting through both
---@return Value?
function Builder:pair(x, y, pattern)
  for _, grain in ipairs({ 8, 4, 2, 1 }) do
    for _, high in ipairs({ false, true }) do
      if
        Builder.follows(pattern, function(p)
          return zipped(p, x.size, grain, high)
        end)
      then
        return self.target.zip(self, x, y, grain, high)
      end
    end
  end
  return self.target.permute2(self, x, y, pattern)
end

--- Finds labels among some values.
---@param values Value[]
---@return table<integer, [Value, integer]>
function Builder.index(values)
  local index = {}
  for _, value in ipairs(values) do
    for p, label in ipairs(value.labels) do
      if label then
        index[label] = { value, p - 1 }
      end
    end
  end
  return index
end

--- A register that holds the wanted labels.
---@param index table<integer, [Value, integer]>
---@param want Labels
---@return Value
function Builder:gather(index, want)
  local sources, patterns, moved, both = {}, {}, {}, {}
  for p, label in ipairs(want) do
    both[p] = false
    if label then
      local value, from = table.unpack(index[label])
      if not patterns[value] then
        patterns[value] = {}
        for q = 1, #want do
          patterns[value][q] = false
        end
        sources[#sources + 1] = value
      end
      patterns[value][p] = from
      moved[value] = moved[value] or from ~= p - 1
      both[p] = from + (value == sources[1] and 0 or #want)
    end
  end
  local result
  if #sources == 2 and (moved[sources[1]] or moved[sources[2]]) then
    result = self:pair(sources[1], sources[2], both)
  end
  for _, source in ipairs(result and {} or sources) do
    local placed = moved[source] and self.target.permute(self, source, patterns[source]) or source
    result = result and self.target.blend(self, result, placed, patterns[source]) or placed
  end
  return result == sources[1] and result or labelled(result, want)
end

return Builder
