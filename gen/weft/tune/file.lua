--- Reads and writes tuning files. A rewrite keeps every field, known or not, so that two versions
--- of Weft can share a file.
local fail = require("weft.fail")
local files = require("weft.files")
local host = require("weft.host")
local json = require("dkjson")
local text = require("weft.text")

local file = {}

--- Raise this only if an older Weft would misread the file. Then go on reading the older versions.
local VERSION = 1
local SECTIONS = { "machines", "unfinished" }
--- A section, a machine and a target each open a level. An entry is one line.
local ENTRY_DEPTH = 4
--- No more can be read back.
local MOST_BYTES = 16 << 20

--- Times are in microseconds. Only `knobs` and `tile` are needed; the rest is a record.
---@class TunedEntry
---@field knobs Knobs
---@field tile string
---@field us? number
---@field default_us? number
---@field memcpy_us? number
---@field range_us? number[] the fastest and the slowest candidate
---@field tried? integer
---@field driver? string
---@field weft? string

--- Each section is keyed by machine, then target, then signature.
---@class Tuning
---@field weft_tuning integer
---@field machines table<string, table<string, table<string, TunedEntry>>>
---@field unfinished table<string, table<string, table<string, table<string, number|string>>>>

---@param value any
---@return boolean
function file.is_object(value)
  local meta = type(value) == "table" and (getmetatable(value) or {})
  return meta and meta.__jsontype ~= "array" and value ~= json.null or false
end

--- dkjson also takes keys that are not strings, which could not be written back.
---@param value any
---@param depth integer levels that must be objects
---@param where string
local function check_levels(value, depth, where)
  local is_object = file.is_object(value)
  fail.unless(where, is_object or depth < 1, "this should be a JSON object")
  for key, inner in pairs(type(value) == "table" and value or {}) do
    local named = type(key) == "string" or getmetatable(value).__jsontype == "array"
    fail.unless(where, named, "this should be a JSON object")
    if depth > 1 or type(inner) == "table" then
      check_levels(inner, depth - 1, depth > 1 and ("%s: %s"):format(where, key) or where)
    end
  end
end

---@param path string
---@param source string
---@return Tuning
local function parse(path, source)
  local decoded, tuning, stop, problem = pcall(json.decode, source, 1, json.null)
  if not decoded or problem or source:find("%S", stop) then
    local line = decoded and select(2, source:sub(1, stop - 1):gsub("\n", "")) + 1 or 1
    fail.with("%s:%d: this is not a tuning file, or it is damaged: its JSON is wrong", path, line)
  end
  local version = file.is_object(tuning) and math.tointeger(tuning.weft_tuning)
  fail.unless(path, version and version >= 1, 'this is not a tuning file: it has no "weft_tuning"')
  if version > VERSION then
    fail.with("%s: its format is version %d, and this Weft reads up to %d", path, version, VERSION)
  end
  check_levels(tuning, 1, path)
  for _, section in ipairs(SECTIONS) do
    tuning[section] = tuning[section] or {}
    check_levels(tuning[section], ENTRY_DEPTH - 1, ("%s: %s"):format(path, section))
  end
  return tuning
end

--- A blank file has no entries. So has an absent one, if it `may_be_absent`.
---@param path string
---@param may_be_absent? boolean
---@return Tuning
function file.read(path, may_be_absent)
  local source = may_be_absent and not host.file_kind(path) and "" or files.read_text(path)
  return source:find("%S") and parse(path, source)
    or { weft_tuning = VERSION, machines = {}, unfinished = {} }
end

--- JSON with sorted keys, in which only the levels above an entry have lines of their own.
---@param value any
---@param depth integer
---@return string
local function print_json(value, depth)
  if type(value) ~= "table" or value == json.null then
    return json.encode(value)
  end
  local items, is_object = {}, file.is_object(value) and value[1] == nil
  for _, key in ipairs(text.sorted_keys(value)) do
    local leads = key == "weft_tuning" or key == "knobs"
    local item = (is_object and json.encode(key) .. ": " or "") .. print_json(value[key], depth + 1)
    table.insert(items, leads and 1 or #items + 1, item)
  end
  local gap = depth < ENTRY_DEPTH and #items > 0 and "\n" .. ("  "):rep(depth + 1) or ""
  local body = gap .. table.concat(items, gap == "" and ", " or "," .. gap) .. gap:sub(1, -3)
  return is_object and "{" .. body .. "}" or "[" .. body .. "]"
end

--- The entries of one machine and target, by signature.
---@param section table<string, table<string, table>>
---@param machine string
---@param target string
---@return table<string, any>
function file.entries(section, machine, target)
  return section[machine] and section[machine][target] or {}
end

--- Sets an entry, or with nil removes it and any level that it leaves empty.
---@param section table<string, table<string, table>>
---@param place {machine: string, target: string}
---@param signature string
---@param entry any
function file.set(section, place, signature, entry)
  local entries = file.entries(section, place.machine, place.target)
  local targets = section[place.machine] or {}
  entries[signature] = entry
  targets[place.target] = next(entries) and entries
  section[place.machine] = next(targets) and targets
end

--- Copies every entry of `from` over those of `into`.
---@param into Tuning
---@param from Tuning
function file.merge(into, from)
  for _, section in ipairs(SECTIONS) do
    for machine, targets in pairs(from[section]) do
      for target, entries in pairs(targets) do
        for signature, entry in pairs(entries) do
          local place = { machine = machine, target = target }
          file.set(into.unfinished, place, signature, nil)
          file.set(into[section], place, signature, entry)
        end
      end
    end
  end
end

--- Changes the file as it is now, under a lock, and replaces it whole.
---@param path string
---@param change fun(tuning: Tuning)
function file.update(path, change)
  path = host.real_path(path) or path
  files.check_replaceable(path)
  files.make_folders((files.split(path)))
  local unlock = fail.unless("cannot write " .. path, host.lock(path .. ".lock"))
  local _ <close> = setmetatable({}, { __close = unlock })
  local tuning = file.read(path, true)
  change(tuning)
  rawset(tuning, "unfinished", next(tuning.unfinished) and tuning.unfinished)
  local content = print_json(tuning, 0) .. "\n"
  if #content > MOST_BYTES then
    fail.with("cannot write %s: it would be over the limit of 16 MiB", path)
  end
  files.replace_one(path, content)
end

return file
