--- Runs other programs, with no shell between.
local fail = require("weft.fail")
local files = require("weft.files")
local host = require("weft.host")

local process = {}

--- Runs commands, as many at once as there are cores, and fails with the output of one that does.
---@param commands string[][]
---@param folder string for their logs
function process.run_all(commands, folder)
  local running, count, started, failure = {}, 0, 0, nil
  while count > 0 or (started < #commands and not failure) do
    if count < host.cores() and started < #commands and not failure then
      started = started + 1
      local pid, message = host.spawn(commands[started], ("%s/%d.log"):format(folder, started))
      if pid then
        running[pid], count = started, count + 1
      else
        failure = ("cannot run %s: %s"):format(commands[started][1], message)
      end
    else
      local pid, succeeded = host.wait()
      count = count - 1
      if not succeeded and not failure then
        local log = files.read(("%s/%d.log"):format(folder, running[pid])) or ""
        failure = ("%s failed:\n%s"):format(commands[running[pid]][1], log:sub(1, 4000))
      end
    end
  end
  if failure then
    fail.with("%s", failure)
  end
end

return process
