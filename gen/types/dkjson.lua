---@meta dkjson

local json = { null = {} }

---@param value any
---@param options? {indent?: boolean, keyorder?: string[]}
---@return string
function json.encode(value, options) end

---@param text string
---@param start? integer
---@param null? any what stands for null, if not nil
---@return any value, integer position, string? problem
function json.decode(text, start, null) end

return json
