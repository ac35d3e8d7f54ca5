--- Takes from the runtime's own text just the declarations that some code needs. It reads C as
--- clang-format leaves it, where each declaration starts a line and ends one.
local host = require("weft.host")

local excerpt = {}

---@class Declaration
---@field text string with the comment above it
---@field code string without comments and strings
---@field names string[] those that it declares

--- What starts a declaration that is neither a function nor a variable, or is private already.
local NOT_EXTERNAL = { enum = true, static = true, struct = true, typedef = true }

---@param source string
---@return string
local function code_of(source)
  return (source:gsub("/%*.-%*/", ""):gsub('\\["\\]', ""):gsub('"[^"\n]*"', '""'))
end

---@param code string
---@param pattern string
---@return integer
local function count(code, pattern)
  return select(2, code:gsub(pattern, ""))
end

---@param code string some whole lines
---@return boolean
local function is_complete(code)
  if
    code:find("/*", 1, true)
    or code:find("\\\n$")
    or count(code, "#if") > count(code, "#endif")
  then
    return false
  elseif code:find("^%s*#") or code:find("^%s*WEFT_DEFINE_") then
    return true
  end
  return code:find("[;}]%s*$") ~= nil and count(code, "{") == count(code, "}")
end

---@param code string
---@return string[]
local function names_in(code)
  local names = {}
  local kind, argument = code:match("^%s*WEFT_DEFINE_(%u+)%((%w+)%)")
  if kind then
    return { "weft_" .. kind:lower() .. argument }
  elseif code:find("^%s*#") then
    for name in code:gmatch("#define ([%w_]+)") do
      names[#names + 1] = name
    end
  elseif not code:find("^%s*extern ") and not code:find("^%s*_Static_assert") then
    for name in (code:match("^[%a%s]-enum[^{]*(%b{})") or ""):gmatch("[{,]%s*([%w_]+)") do
      names[#names + 1] = name
    end
    local name = code:gsub("%b{}", ""):match("([%w_]+)%s*[(%[=;]")
    names[#names + 1] = name ~= "enum" and name or nil
  end
  return names
end

--- Nothing but the library's own functions may be seen outside its file.
---@param source string
---@return string
local function as_private(source)
  local comment, rest = source:match("^(/%*.-%*/\n)(.*)")
  rest = (rest or source):gsub("^WEFT_API ", "")
  local first = rest:match("^[%a_]+")
  local is_external = first and not NOT_EXTERNAL[first] and not first:find("^WEFT_DEFINE_")
  return (comment or "") .. (is_external and "static " or "") .. rest
end

---@param source string
---@return Declaration[]
local function declarations_in(source)
  local declarations, pending = {}, ""
  for line in source:gmatch("[^\n]*\n") do
    pending = pending .. line
    local code = code_of(pending)
    if line == "\n" and not code:find("%S") then
      pending = ""
    elseif is_complete(code) then
      table.insert(
        declarations,
        { text = as_private(pending), code = code, names = names_in(code) }
      )
      pending = ""
    end
  end
  return declarations
end

--- A header loses its guard. A source's static functions get its name, to share one file.
---@param path string
---@return string
local function prepared(path)
  local source = assert(host.resources[path], path)
  local stem = path:match("([%w_]+)%.c$")
  if not stem then
    return (source:gsub("#ifndef [%u_]+_H\n#define [%u_]+_H\n(.*)#endif\n$", "%1"))
  end
  for name in source:gmatch("\nstatic [%w_ *]-([%w_]+)%(") do
    source = source:gsub("%f[%w_.>]" .. name .. "%(", ("%s_%s("):format(stem, name))
  end
  return source
end

--- The declarations of embedded files, in order. Each one in `overrides` takes the place of
--- the last with its name, which is the definition.
---@param paths string[]
---@param overrides? string
---@return Declaration[]
function excerpt.read(paths, overrides)
  local all, last = {}, {}
  for _, path in ipairs(paths) do
    for _, declaration in ipairs(declarations_in(prepared(path))) do
      table.insert(all, declaration)
      last[declaration.names[1] or ""] = #all
    end
  end
  for _, declaration in ipairs(declarations_in(overrides or "")) do
    all[assert(last[declaration.names[1]], declaration.code)] = declaration
  end
  return all
end

---@param declarations Declaration[]
---@return table<string, Declaration[]> by_name
function excerpt.index(declarations)
  local by_name = {}
  for _, declaration in ipairs(declarations) do
    for _, name in ipairs(declaration.names) do
      by_name[name] = by_name[name] or {}
      table.insert(by_name[name], declaration)
    end
  end
  return by_name
end

--- The text that `source` needs, directly or not. It leaves out what `taken` holds, and adds to it.
---@param declarations Declaration[]
---@param source string
---@param taken table<Declaration, true>
---@return string
function excerpt.needed(declarations, source, taken)
  local by_name, wanted = excerpt.index(declarations), {}
  local function visit(code)
    for word in code:gmatch("%f[%w_.][%a_][%w_]*") do
      for _, declaration in ipairs(by_name[word] or {}) do
        if not taken[declaration] then
          taken[declaration], wanted[declaration] = true, true
          visit(declaration.code)
        end
      end
    end
  end
  visit(code_of(source))
  local parts = {}
  for _, declaration in ipairs(declarations) do
    parts[#parts + 1] = wanted[declaration] and declaration.text or nil
  end
  return (table.concat(parts, "\n"):gsub("\n$", ""))
end

return excerpt
