--- Runs other programs, with no shell between.
local fail = require("weft.fail")
local files = require("weft.files")
local host = require("weft.host")

local process = {}

--- Seconds that host.wait sleeps. Counting those leaves out any time for which we were suspended.
local NAP = 0.1

---@class Outcome
---@field output string with its errors
---@field failure? string in one line

---@alias Child {index: integer, log: string, size: integer, silence: number}

---@param child Child
---@param succeeded boolean
---@param cause? string
---@return Outcome
local function outcome_of(child, succeeded, cause)
  local output = files.read(child.log) or ""
  local line = output:match("[^\n]*error[^\n]*") or output:match("([^\n]*%S)%s*$")
  return {
    output = output,
    failure = not succeeded and (cause or line or "it failed silently"):sub(-300) or nil,
  }
end

--- Ends the children that have written nothing for too long.
---@param running table<integer, Child>
---@param outcomes Outcome[]
---@param patience number
local function stop_silent(running, outcomes, patience)
  for pid, child in pairs(running) do
    local log <close> = io.open(child.log)
    local size = log and log:seek("end") or 0
    child.size, child.silence = size, size == child.size and child.silence + NAP or 0
    if child.silence > patience then
      host.stop(pid)
      running[pid] = nil
      outcomes[child.index] = outcome_of(child, false, ("it hung for %g s"):format(patience))
    end
  end
end

---@param map table
---@return integer
local function size_of(map)
  local count = 0
  for _ in pairs(map) do
    count = count + 1
  end
  return count
end

--- Runs commands, as many at once as there are cores. Each gets an outcome. One that is silent for
--- `patience` seconds is ended, with all that it started. With no patience, the first to fail
--- raises its output instead.
---@param commands string[][]
---@param folder string for their logs
---@param patience? number
---@return Outcome[]
function process.run_each(commands, folder, patience)
  local running, outcomes, started = {}, {}, 0
  local _ <close> = setmetatable({}, {
    __close = function()
      for pid in pairs(running) do
        host.stop(pid)
      end
    end,
  })
  while next(running) or started < #commands do
    if started < #commands and size_of(running) < host.cores() then
      started = started + 1
      local command, log = commands[started], ("%s/%d.log"):format(folder, started)
      local pid =
        fail.unless("cannot run " .. command[1], host.spawn(command, log, patience ~= nil))
      running[pid] = { index = started, log = log, size = 0, silence = 0 }
    else
      local ended, succeeded = host.wait()
      local pid = fail.unless("stopped", ended, succeeded)
      local child = running[pid]
      if child then
        running[pid], outcomes[child.index] = nil, outcome_of(child, succeeded == true)
        if not succeeded and not patience then
          local output = outcomes[child.index].output
          fail.with("%s failed:\n%s", commands[child.index][1], output:sub(1, 4000))
        end
      elseif patience then
        stop_silent(running, outcomes, patience)
      end
    end
  end
  return outcomes
end

--- Runs commands, and fails with the output of one that does.
---@param commands string[][]
---@param folder string for their logs
function process.run_all(commands, folder)
  process.run_each(commands, folder)
end

return process
