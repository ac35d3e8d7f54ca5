--- Compiles a library into a shared object that needs nothing but libc.
local files = require("weft.files")
local process = require("weft.process")
local sources = require("weft.emit.sources")
local text = require("weft.text")

local compile = {}

--- The compiler in CC with our flags, then those in CFLAGS, then the rest.
---@param ... string
---@return string[]
function compile.command(...)
  local words = {}
  local line = (os.getenv("CC") or ""):gsub("^%s*$", "cc")
    .. " -std=c11 -O2 -fPIC -fvisibility=hidden "
    .. (os.getenv("CFLAGS") or "")
  for word in line:gmatch("%S+") do
    words[#words + 1] = word
  end
  return table.move({ ... }, 1, select("#", ...), #words + 1, words)
end

--- Hands the shared object to `take`, after which it is gone from where it was built.
---@generic T
---@param lib Library
---@param chosen table<string, boolean> target names
---@param parent? string the folder to build in, if not the temporary one
---@param take fun(path: string): T?, string?
---@return T?, string?
function compile.library(lib, chosen, parent, take)
  local contents = sources.of(lib, chosen)
  contents[lib.name .. "_planned.c"] = nil
  local scratch <close> = files.scratch(parent)
  local folder = scratch.path
  -- Apart from the library's own header, which could hide one of libc's, such as features.h.
  local include = folder .. "/include"
  files.unpack("runtime/include/", include)
  local commands, objects = {}, {}
  for _, name in ipairs(text.sorted_keys(contents)) do
    local path = folder .. "/" .. name
    files.write(path, contents[name])
    if name:find("%.c$") then
      table.insert(objects, path .. ".o")
      table.insert(
        commands,
        compile.command("-DWEFT_LOADABLE", "-I" .. include, "-c", path, "-o", path .. ".o")
      )
    end
  end
  process.run_all(commands, folder)
  local output = folder .. "/library.so"
  process.run_all({ compile.command("-shared", "-o", output, table.unpack(objects)) }, folder)
  return take(output)
end

return compile
