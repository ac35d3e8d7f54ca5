--- The report as one HTML page, with no script and nothing to fetch.
local host = require("weft.host")
local text = require("weft.text")

local page = {}

---@param value any
---@return string
local function escape(value)
  return (
    text.printable(tostring(value)):gsub("[&<>\"']", function(char)
      return ("&#%d;"):format(char:byte())
    end)
  )
end

--- As string.format, with every string argument escaped.
---@param format string
---@param ... any
---@return string
local function html(format, ...)
  local values = { ... }
  for i, value in ipairs(values) do
    values[i] = type(value) == "string" and escape(value) or value
  end
  return format:format(table.unpack(values))
end

---@alias Mark {class: string, memcpys: number, label: string}

--- The points of a kernel's plot, in the order of drawing.
---@param result Result
---@return Mark[]
local function marks_of(result)
  local marks = {}
  local function add(class, seconds, label)
    if seconds and result.memcpys and result.bytes > 0 then
      local caption = ("%s: %.2f µs"):format(label, 1e6 * seconds)
      table.insert(
        marks,
        { class = class, memcpys = seconds / result.memcpy_seconds, label = caption }
      )
    end
  end
  for _, candidate in ipairs(result.candidates or {}) do
    add("candidate", candidate.seconds, candidate.knobs == "" and "default" or candidate.knobs)
  end
  for i, seconds in ipairs(not result.candidates and result.range_seconds or {}) do
    add("candidate", seconds, i == 1 and "the fastest candidate" or "the slowest candidate")
  end
  add("default", result.default_seconds, "default")
  add("chosen", result.seconds, result.name)
  return marks
end

--- A logarithmic axis over whole powers of two, which takes in one memcpy and every mark.
---@param plots Mark[][]
---@return fun(memcpys: number): number percent, number[] ticks
local function axis_for(plots)
  local low, high, ticks = -1, 1, {}
  for _, marks in ipairs(plots) do
    for _, mark in ipairs(marks) do
      local power = math.log(mark.memcpys, 2)
      low, high = math.min(low, math.floor(power)), math.max(high, math.ceil(power))
    end
  end
  local stride = (high - low) // 9 + 1
  for power = low, high do
    ticks[#ticks + 1] = power % stride == 0 and 2 ^ power or nil
  end
  return function(memcpys)
    return 100 * (math.log(memcpys, 2) - low) / (high - low)
  end, ticks
end

---@param marks Mark[]
---@param at fun(memcpys: number): number
---@param ticks number[]
---@return string
local function plot(marks, at, ticks)
  local parts, least, most = {}, 100, 0
  for i, tick in ipairs(ticks) do
    parts[i] =
      html('<i class="%s" style="left:%.2f%%"></i>', tick == 1 and "one" or "tick", at(tick))
  end
  for _, mark in ipairs(marks) do
    least, most = math.min(least, at(mark.memcpys)), math.max(most, at(mark.memcpys))
  end
  parts[#parts + 1] =
    html('<i class="spread" style="left:%.2f%%;width:%.2f%%"></i>', least, most - least)
  for _, mark in ipairs(marks) do
    parts[#parts + 1] = html(
      '<i class="%s" style="left:%.2f%%" title="%s"></i>',
      mark.class,
      at(mark.memcpys),
      mark.label
    )
  end
  return '<div class="plot">' .. table.concat(parts) .. "</div>"
end

---@param result Result
---@param drawn? string its plot, if it has one
---@return string
local function row(result, drawn)
  local head = html("<tr><th>%s<small>%s</small></th>", result.name, result.signature)
  if not drawn then
    local wrong = result.right == false or result.status == "failed"
    local note = result.note or wrong and "its output is wrong" or "it has no time"
    return head .. html('<td colspan="5" class="%s">%s</td></tr>', wrong and "bad" or "note", note)
  end
  local failures = {}
  for _, candidate in ipairs(result.candidates or {}) do
    failures[#failures + 1] = candidate.failure
      and html('<small class="bad">skipped %s: %s</small>', candidate.knobs, candidate.failure)
  end
  local gain = result.status and result.default_seconds and result.default_seconds / result.seconds
  local number = '<td class="n">%.2f</td>'
  return table.concat({
    head,
    "<td>" .. drawn .. "</td>",
    html(number:rep(3), result.memcpys, 1e6 * result.seconds, 1e6 * result.memcpy_seconds),
    html("<td>%s", (result.knobs or "") == "" and "default" or result.knobs),
    html("<small>%s, %s", result.tier, result.isa),
    result.tried and html(", %d tried", result.tried) or "",
    gain and gain > 1 and html(", gain %.2fx", gain) or "",
    "</small>" .. table.concat(failures) .. "</td></tr>",
  })
end

---@param about {verb: string, library: string, machine: string}
---@param results Result[]
---@param mean? number of their memcpys
---@return string
function page.of(about, results, mean)
  local plots, rows, labels, swept = {}, {}, {}, false
  for i, result in ipairs(results) do
    plots[i], swept = marks_of(result), swept or result.tried ~= nil
  end
  local at, ticks = axis_for(plots)
  for i, result in ipairs(results) do
    rows[i] = row(result, #plots[i] > 0 and plot(plots[i], at, ticks) or nil)
  end
  for i, tick in ipairs(ticks) do
    labels[i] = html('<b style="left:%.2f%%">%.3g</b>', at(tick), tick)
  end
  return text.template("report.html", {
    title = escape(("weft %s: %s"):format(about.verb, about.library)),
    machine = escape(about.machine),
    version = host.version,
    summary = mean and ("Geometric mean: %.2f memcpys."):format(mean) or "Nothing was timed.",
    sweep_keys = swept and "" or "hidden",
    labels = table.concat(labels),
    rows = rows,
  }) .. "\n"
end

return page
