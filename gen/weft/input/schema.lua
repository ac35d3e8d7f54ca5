--- The keys that each of a manifest's constructors takes, and their types. What the numbers may be
--- is the runtime's business.
local fail = require("weft.fail")
local host = require("weft.host")
local text = require("weft.text")

local schema = {}

--- Returns a clean copy of a value, or nil and what the value should have been.
---@alias Reader fun(value: any): any, string?

---@type Reader
local function integer(value)
  return type(value) == "number" and math.tointeger(value) or nil,
    "a whole number that fits in 64 bits"
end

---@type Reader
local function number(value)
  return type(value) == "number" and value or nil, "a number"
end

---@type Reader
local function name(value)
  return type(value) == "string" and value or nil, "a string"
end

---@param words string[]
---@return Reader
local function one_of(words)
  return function(value)
    for _, word in ipairs(words) do
      if value == word then
        return word
      end
    end
    return nil, "one of " .. table.concat(words, ", ")
  end
end

---@param word string
---@return Reader
local function integer_or(word)
  return function(value)
    return value == word and word or integer(value),
      ('a whole number that fits in 64 bits, or "%s"'):format(word)
  end
end

---@param item Reader
---@param most integer
---@param lone? boolean whether one item may stand without braces
---@return Reader
local function list_of(item, most, lone)
  return function(value)
    value = lone and type(value) ~= "table" and { value } or value
    local copy, count = {}, 0
    for _ in pairs(type(value) == "table" and value or {}) do
      count = count + 1
      local clean, wanted = item(value[count])
      if clean == nil or count > most then
        return nil,
          clean == nil and "a list in which each item is " .. wanted or "a list of at most " .. most
      end
      copy[count] = clean
    end
    return type(value) == "table" and copy or nil, "a list in braces"
  end
end

local MANY = 1 << 20
local per_axis, bounds = list_of(integer, 16), list_of(integer_or("open"), 16)
local dtype = one_of(host.dtypes)
local blocks = {
  block = integer,
  ["mode?"] = one_of({ "dcr", "crd" }),
  ["layout?"] = one_of({ "nchw", "nhwc" }),
}

--- A key that ends in "?" may be left out.
---@type table<string, table<string, Reader>>
schema.operators = {
  permute = { perm = per_axis },
  depth_to_space = blocks,
  space_to_depth = blocks,
  tile = { repeats = per_axis },
  pad = {
    before = per_axis,
    after = per_axis,
    ["mode?"] = one_of(table.move(host.borders, 1, 5, 1, {})),
    ["value?"] = number,
  },
  reshape = { out_shape = per_axis },
  expand = { out_shape = per_axis },
  slice = { ["start?"] = bounds, ["stop?"] = bounds, ["step?"] = per_axis },
  concat = { axis = integer },
  split = { axis = integer, ["sizes?"] = list_of(integer, MANY) },
}

---@type Reader
local function flag(value)
  if type(value) == "boolean" then
    return value
  end
  return nil, "true or false"
end

local layout, reals = one_of({ "nchw", "nhwc" }), list_of(number, MANY, true)
schema.operators.warp = {
  size = list_of(integer_or("?"), 16),
  ["layout?"] = layout,
  ["border?"] = one_of(host.borders),
  ["value?"] = reals,
  ["interpolation?"] = one_of({ "linear", "nearest", "cubic" }),
  ["out_dtype?"] = dtype,
  ["out_layout?"] = layout,
  ["channels?"] = list_of(integer, MANY),
  ["scale?"] = reals,
  ["bias?"] = reals,
  ["clip_horizon?"] = flag,
  ["format?"] = one_of({ "nv12", "nv21" }),
  ["yuv?"] = one_of({ "bt601", "bt709" }),
  ["full_range?"] = flag,
  ["window?"] = per_axis,
}

--- What an operator takes besides, as an entry of its own and as a node of a graph.
schema.alone = {
  dtype = dtype,
  shape = list_of(integer_or("?"), 16),
  ["strides?"] = per_axis,
  ["out_strides?"] = per_axis,
  ["name?"] = name,
}
schema.wired =
  { from = list_of(name, MANY, true), to = list_of(name, MANY, true), ["name?"] = name }

---@type table<string, table<string, Reader>>
schema.tensors = {
  input = {
    name = name,
    dtype = dtype,
    shape = per_axis,
    ["strides?"] = per_axis,
    ["scale?"] = list_of(number, MANY, true),
    ["zero_point?"] = list_of(integer, MANY, true),
    ["axis?"] = integer,
  },
  output = {
    name = name,
    ["scale?"] = reals,
    ["zero_point?"] = list_of(integer, MANY, true),
    ["axis?"] = integer,
    ["dtype?"] = dtype,
    ["shape?"] = per_axis,
    ["strides?"] = per_axis,
  },
}

--- A checked copy of a constructor's table.
---@param where string
---@param given table
---@param ... table<string, Reader>
---@return table
function schema.read(where, given, ...)
  local readers, optional = {}, {}
  for _, fields in ipairs({ ... }) do
    for key, reader in pairs(fields) do
      local bare = key:gsub("%?$", "")
      readers[bare], optional[bare] = reader, bare ~= key
    end
  end
  local keys, unknown = text.sorted_keys(readers), {}
  for key in pairs(given) do
    unknown[tostring(key)] = not readers[key] or nil
  end
  for _, key in ipairs(text.sorted_keys(unknown)) do
    fail.with(
      "%s: unknown key %s%s; the keys are %s",
      where,
      key:sub(1, 40),
      fail.suggest(key, keys),
      table.concat(keys, ", ")
    )
  end
  local copy = {}
  for _, key in ipairs(keys) do
    if given[key] ~= nil then
      local value, wanted = readers[key](given[key])
      if value == nil then
        local shown = type(given[key]) == "table" and ""
          or ", not " .. tostring(given[key]):sub(1, 40)
        fail.with("%s: %s must be %s%s", where, key, wanted, shown)
      end
      copy[key] = value
    elseif not optional[key] then
      fail.with("%s: %s is missing", where, key)
    end
  end
  return copy
end

return schema
