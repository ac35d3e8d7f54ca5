---@meta argparse

--- Any property of a parser is also a chainable setter, which annotations cannot express.
---@param name string
---@param description string
---@return any parser
return function(name, description) end
