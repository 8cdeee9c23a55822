-- The order of a list, and its months. Times are decimal strings of Unix milliseconds.

-- A place is a link's time in 13 digits, then its item id: places sort as bytes.
local function placeOf(at, item)
  if #at < 13 then at = string.rep('0', 13 - #at) .. at end
  return at .. item
end

-- Lua's own < follows the server's locale.
local function before(a, b)
  for i = 1, math.min(#a, #b) do
    local x, y = string.byte(a, i), string.byte(b, i)
    if x ~= y then return x < y end
  end
  return #a < #b
end

-- Returns the first millisecond of the UTC month of a day since 1970, its year and its month.
-- Years are counted from 1 March, which puts leap days last, in cycles of 400.
local function monthOfDay(day)
  local floor = math.floor
  local sinceYearZero = day + 719468
  local ofCycle = sinceYearZero % 146097
  local year = floor((ofCycle - floor(ofCycle / 1460) + floor(ofCycle / 36524) - floor(ofCycle / 146096)) / 365)
  local ofYear = ofCycle - (365 * year + floor(year / 4) - floor(year / 100))
  local month = floor((5 * ofYear + 2) / 153)
  local start = (day - ofYear + floor((153 * month + 2) / 5)) * 86400000
  year = year + floor(sinceYearZero / 146097) * 400
  if month < 10 then return start, year, month + 3 end
  return start, year + 1, month - 9
end


local function dayOf(at) return (at - at % 86400000) / 86400000 end

local monthStarts = {} -- by day

-- Returns the first millisecond of the UTC month of a time.
local function monthOf(at)
  local day = dayOf(at)
  monthStarts[day] = monthStarts[day] or monthOfDay(day)
  return monthStarts[day]
end
