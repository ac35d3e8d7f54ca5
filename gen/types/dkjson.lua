---@meta dkjson

local json = {}

---@param value any
---@param options? {indent?: boolean, keyorder?: string[]}
---@return string
function json.encode(value, options) end

---@param text string
---@return any value, integer position, string? problem
function json.decode(text) end

return json
