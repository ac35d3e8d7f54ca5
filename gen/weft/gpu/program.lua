--- The text of a device's program, which OpenCL and CUDA share.
local host = require("weft.host")

local program = {}

--- No load or store needs more.
program.MOST_ALIGN = 16

---@param name string a file in templates/gpu
---@return string
function program.part(name)
  return assert(host.resources["templates/gpu/" .. name], name)
end

--- The macros that fit a program to its problem.
---@param launch Launch
---@param name string of the kernel
---@return string
function program.macros(launch, name)
  return ("#define NAME %s\n%s"):format(name, launch.macros)
end

---@param launch Launch
---@return string
function program.body(launch)
  local parts = {}
  for i, part in ipairs(launch.parts) do
    parts[i] = program.part(part .. ".cl")
  end
  return table.concat(parts, "\n")
end

--- Why an entry has no source, if it has none.
---@param fn Function
---@return string?
function program.obstacle(fn)
  local open = not (fn.problem or fn.graph) or (fn.problem and fn.kernels[1].tier ~= "exact")
  return open
      and ('%s is left out: a device\'s extents are constants, so cannot be "?"'):format(fn.name)
    or nil
end

return program
