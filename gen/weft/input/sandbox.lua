--- Runs a user's Lua file with no way to reach the system, under caps on memory and time.
local fail = require("weft.fail")
local host = require("weft.host")
local text = require("weft.text")

local sandbox = {}

local MAX_BYTES, MAX_INSTRUCTIONS, MAX_SECONDS = 256 << 20, 100000000, 5
local CHUNK = "=manifest"
local NOT_ASCII = "; accents, curly quotes and no-break spaces belong only in strings and comments"

--- The line of the user's file that is running.
---@return integer
function sandbox.line()
  for level = 2, 200 do
    local frame = debug.getinfo(level, "Sl")
    if frame and frame.source == CHUNK then
      return frame.currentline
    end
  end
  return 1
end

--- Lua's own `pairs` has a new order in every run, and output must repeat.
---@param map table
---@return fun(): any, any
local function sorted_pairs(map)
  local keys, i = {}, 0
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(a, b)
    if type(a) ~= type(b) then
      return type(a) < type(b)
    end
    return (type(a) == "number" or type(a) == "string") and a < b
  end)
  return function()
    i = i + 1
    return keys[i], map[keys[i]]
  end
end

---@param names table<string, any>
---@return table
local function environment(names)
  ---@type table<string, any>
  local env = {
    assert = assert,
    error = error,
    ipairs = ipairs,
    pairs = sorted_pairs,
    select = select,
    tonumber = tonumber,
    tostring = tostring,
    type = type,
  }
  for name, library in pairs({ math = math, string = string, table = table }) do
    env[name] = {}
    for key, value in pairs(library) do
      env[name][key] = not (key == "dump" or key:find("^random")) and value or nil
    end
  end
  for name, value in pairs(names) do
    env[name] = value
  end
  local known = text.sorted_keys(env)
  return setmetatable(env, {
    __index = function(_, name)
      error(
        ("%s is not defined in a manifest%s"):format(name, fail.suggest(tostring(name), known)),
        0
      )
    end,
  })
end

--- Runs `source` with these global names, and returns what it does.
---@param path string
---@param source string
---@param names table<string, any>
---@return any
function sandbox.run(path, source, names)
  local line = 1
  local function note_line(problem)
    line = sandbox.line()
    return problem
  end
  host.limit(
    MAX_BYTES,
    MAX_SECONDS,
    ("weft: %s: it ran for over %d seconds\n"):format(path, MAX_SECONDS)
  )
  local chunk, result = load(source, CHUNK, "t", environment(names))
  local ok = false
  if chunk then
    debug.sethook(function()
      error("it ran for over 100 million instructions", 0)
    end, "", MAX_INSTRUCTIONS)
    ok, result = xpcall(chunk, note_line)
    debug.sethook()
  end
  host.limit()
  if ok then
    return result
  elseif result == "not enough memory" then
    fail.with("%s: it needs over 256 MiB of memory", path)
  end
  local message = type(result) == "table" and result.message or result
  local own_line, cause = tostring(message):match("^manifest:(%d+): (.*)")
  local hint = not chunk and tostring(message):find("near '<\\[12]%d%d>'$") and NOT_ASCII or ""
  fail.with("%s:%d: %s%s", path, own_line or line, cause or tostring(message), hint)
end

return sandbox
