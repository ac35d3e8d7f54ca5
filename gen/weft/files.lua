--- Reads inputs, and writes outputs so that a failure leaves the earlier ones whole.
local fail = require("weft.fail")
local host = require("weft.host")
local text = require("weft.text")

local files = {}

local MAX_TEXT = 16 << 20

--- A user's text file, less any byte-order mark.
---@param path string
---@return string
function files.read_text(path)
  local file <close> = fail.unless("cannot read", io.open(path, "rb"))
  local content, problem = file:read(MAX_TEXT + 1)
  fail.unless(path, not problem, problem)
  content = content or ""
  if #content > MAX_TEXT then
    fail.with("%s: the file is over the limit of 16 MiB", path)
  elseif content:find("\0", 1, true) then
    fail.with("%s: this is not UTF-8 text; if it is UTF-16, save it again as UTF-8", path)
  end
  return (content:gsub("^\xEF\xBB\xBF", ""))
end

---@param path string
---@return string?
function files.read(path)
  local file <close> = io.open(path, "rb")
  return file and file:read("a")
end

---@param path string
---@return string folder, string name
function files.split(path)
  local folder, name = path:match("^(.*)/([^/]*)$")
  return folder == "" and "/" or folder or ".", name or path
end

---@param path string
function files.make_folders(path)
  for stop in (path .. "/"):gmatch("[^/]()/") do
    fail.unless("cannot make a folder", host.make_folder(path:sub(1, stop - 1)))
  end
end

---@param path string
---@param content string
---@param shown? string the name to blame
function files.write(path, content, shown)
  local where = "cannot write " .. (shown or path)
  files.make_folders((files.split(path)))
  local file = fail.unless(where, io.open(path, "wb"))
  fail.unless(where, file:write(content))
  fail.unless(where, file:close())
end

--- A new folder that goes, with all in it, when its `<close>` variable does. Interrupts wait for
--- that, so hold one only briefly or while other programs run.
---@param parent? string
---@return {path: string}
function files.scratch(parent)
  parent = parent or (os.getenv("TMPDIR") or ""):match(".+") or "/tmp"
  local resume = host.defer_interrupts()
  local path =
    fail.unless("cannot write in " .. parent, host.make_temporary_folder(parent .. "/.weft"))
  return setmetatable({ path = path }, {
    __close = function()
      host.remove_tree(path)
      resume()
    end,
  })
end

--- Writes every file or none. Those that already hold the right bytes keep their dates.
---@param folder string
---@param contents table<string, string> by file name
function files.replace(folder, contents)
  files.make_folders(folder)
  local scratch <close> = files.scratch(folder)
  local changed = {}
  for _, name in ipairs(text.sorted_keys(contents)) do
    local path = folder .. "/" .. name
    files.check_replaceable(path)
    if files.read(path) ~= contents[name] then
      files.write(scratch.path .. "/" .. name, contents[name], path)
      changed[#changed + 1] = name
    end
  end
  for _, name in ipairs(changed) do
    fail.unless(
      "cannot write " .. name,
      os.rename(scratch.path .. "/" .. name, folder .. "/" .. name)
    )
  end
end

--- As `replace`, for one file.
---@param path string
---@param content string
function files.replace_one(path, content)
  local folder, name = files.split(path)
  files.replace(folder, { [name] = content })
end

--- Refuses an output that is a folder, a device or one of the inputs.
---@param path string
---@param inputs? string[]
function files.check_replaceable(path, inputs)
  if (host.file_kind(path) or "file") ~= "file" then
    fail.with("cannot write %s: it is not a regular file", path)
  end
  local real = host.real_path(path)
  for _, input in ipairs(real and inputs or {}) do
    if real == host.real_path(input) then
      fail.with("cannot write %s: it is an input", path)
    end
  end
end

--- Copies the embedded files under `prefix` into a folder.
---@param prefix string
---@param folder string
function files.unpack(prefix, folder)
  for path, content in pairs(host.resources) do
    if path:sub(1, #prefix) == prefix then
      files.write(folder .. "/" .. path:sub(#prefix + 1), content)
    end
  end
end

return files
