-- For wrk with one thread. It asks for each product in turn, and logs every request and answer for
-- test_load.py to judge. Its arguments: the log, the number of products, and when to stop asking.
local ffi = require("ffi")
ffi.cdef([[
    struct timespec { long seconds; long nanoseconds; };
    int clock_gettime(int clock, struct timespec *time);
]])
local CLOCK_MONOTONIC = 1
local time = ffi.new("struct timespec")

local function now()
    ffi.C.clock_gettime(CLOCK_MONOTONIC, time)
    return tonumber(time.seconds) + tonumber(time.nanoseconds) / 1e9
end

local log, products, quiet_from
local calls = 0

function init(arguments)
    log = assert(io.open(arguments[1], "w"))
    products = tonumber(arguments[2])
    quiet_from = tonumber(arguments[3])
end

-- With every connection quiet at the end, a request that got no answer shows in the counts.
function delay()
    return now() < quiet_from and 0 or 3600 * 1000
end

function request()
    local id = calls % products + 1
    -- wrk only inspects the first request.
    if calls > 0 then
        log:write(string.format("%.6f ask %d\n", now(), id))
    end
    calls = calls + 1
    return wrk.format("GET", "/products/" .. id)
end

function response(status, _, body)
    log:write(string.format("%.6f %d %s", now(), status, body))
end
