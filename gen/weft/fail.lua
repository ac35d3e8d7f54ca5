--- Errors that are the user's to fix. They print as one message, with no traceback.
local text = require("weft.text")

local fail = {}

--- Raises a formatted message.
---@param format string
---@param ... any
function fail.with(format, ...)
  error({ message = format:format(...) }, 0)
end

--- As `assert`, for calls that return nil and a message. `where` goes before the message.
---@generic T
---@param where string
---@param value T?
---@param message? any
---@return T
function fail.unless(where, value, message)
  if not value then
    fail.with("%s: %s", where, message)
  end
  return value
end

--- Tells the user of something that does not stop the command.
---@param format string
---@param ... any
function fail.note(format, ...)
  io.stderr:write("weft: ", text.printable(format:format(...)), "\n")
end

--- The candidate that `word` is most likely a slip for, as a question to append to a message.
---@param word string
---@param candidates string[]
---@return string
function fail.suggest(word, candidates)
  local best, least = nil, math.min(#word // 3 + 2, 4)
  for _, candidate in ipairs(#word < 40 and candidates or {}) do
    local above = {}
    for j = 0, #candidate do
      above[j] = j
    end
    for i = 1, #word do
      local row = { [0] = i }
      for j = 1, #candidate do
        local same = word:sub(i, i):lower() == candidate:sub(j, j)
        row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (same and 0 or 1))
      end
      above = row
    end
    if above[#candidate] < least then
      best, least = candidate, above[#candidate]
    end
  end
  return best and (" (did you mean %s?)"):format(best) or ""
end

return fail
