--- A sweep's progress bar, where standard error is a terminal.
local host = require("weft.host")
local text = require("weft.text")

local progress = {}

local BAR = 24

function progress.clear()
  if host.terminal_width() then
    io.stderr:write("\r\27[K")
  end
end

---@param fraction number
---@param caption string
function progress.show(fraction, caption)
  local width = host.terminal_width()
  if width then
    local filled = math.floor(BAR * math.min(fraction, 1))
    local line = ("[%s%s] %s"):format(("#"):rep(filled), ("."):rep(BAR - filled), caption)
    io.stderr:write("\r", text.printable(line):sub(1, width - 1), "\27[K")
  end
end

return progress
