--- Fills templates and quotes users' text.
local host = require("weft.host")

local text = {}

---@alias Holes table<string, string|number|string[]>

--- Replaces each `${name}`. A list is lines, and lines keep the indentation of their hole.
---@param source string
---@param holes Holes
---@return string
function text.fill(source, holes)
  local lines = {}
  for line in source:gmatch("([^\n]*)\n") do
    local indent = "\n" .. line:match("^ *")
    local filled, count = line:gsub("%${([%w_]+)}", function(name)
      local value = assert(holes[name], name)
      local joined = type(value) == "table" and table.concat(value, "\n") or tostring(value)
      return (joined:gsub("\n%f[^\n]", indent))
    end)
    if count == 0 or filled:find("%S") then
      lines[#lines + 1] = filled
    end
  end
  return table.concat(lines, "\n")
end

--- Fills a file under templates/.
---@param name string
---@param holes Holes
---@return string
function text.template(name, holes)
  return text.fill(assert(host.resources["templates/" .. name], name), holes)
end

--- Fills the template of a whole file, and closes the gaps that its empty holes leave.
---@param name string
---@param holes Holes
---@return string
function text.file(name, holes)
  return (text.template(name, holes):gsub("\n\n\n+", "\n\n"):gsub("\n*$", "\n", 1))
end

--- A C string literal that is also safe inside a comment.
---@param value string
---@return string
function text.quote(value)
  local escaped = value:gsub("[^%w _.,:;=+<>()%[%]/-]", function(char)
    return ("\\%03o"):format(char:byte())
  end)
  return '"' .. escaped .. '"'
end

--- Text for a terminal, without its control characters.
---@param value string
---@return string
function text.printable(value)
  return (value:gsub("%c", "?"))
end

--- `base + offset`, as a person would write it.
---@param base string
---@param offset integer|string
---@return string
function text.plus(base, offset)
  if offset == 0 then
    return base
  elseif math.type(offset) and offset < 0 then
    return base .. " - " .. -offset
  end
  return base .. " + " .. offset
end

--- The braces of an array's initialiser, wrapped if it is long.
---@param items (string|integer)[]
---@return string
function text.braces(items)
  local rows = {}
  for first = 1, #items, 16 do
    rows[#rows + 1] = table.concat(items, ", ", first, math.min(first + 15, #items))
  end
  return "{" .. (#rows > 1 and "\n    " or "") .. table.concat(rows, ",\n    ") .. "}"
end

---@generic K
---@param map table<K, any>
---@return K[]
function text.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

return text
