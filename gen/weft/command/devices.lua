--- weft devices, and the option --device.
local fail = require("weft.fail")
local host = require("weft.host")
local text = require("weft.text")

local devices = {}

function devices.list()
  for i, device in ipairs(fail.unless("devices", host.devices())) do
    local line = ("opencl:%d  %s  %s  %d MiB  (%s, driver %s)"):format(
      i - 1,
      device.kind,
      device.name,
      device.memory >> 20,
      device.platform,
      device.driver
    )
    print(text.printable(line))
  end
end

---@param name string "cpu", "opencl" or "opencl:N"
---@return integer? number nil for the CPU
function devices.number(name)
  if name == "cpu" then
    return nil
  end
  local digits = name == "opencl" and "0" or name:match("^opencl:(%d%d?%d?)$")
  return tonumber(fail.unless("--device", digits, name .. " is not cpu, opencl or opencl:N"), 10)
end

--- Opens the device that an option names, and describes it.
---@param name string
---@return OpenDevice? device nil for the CPU
function devices.open(name)
  local number = devices.number(name)
  return number and fail.unless("--device", host.open_device(number))
end

return devices
