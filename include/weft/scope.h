/**
 * @file
 * Timeouts.
 */
#ifndef WEFT_SCOPE_H
#define WEFT_SCOPE_H

#include <weft/keywords.h>

/**
 * `await weft_timeout(duration, CALL)` runs CALL and cancels it once `duration` has passed. CALL
 * always runs to its end, so a result that it had already won is kept.
 *
 * @return the result of CALL, with its type. -ECANCELED becomes -ETIMEDOUT if this timer fired and
 *         the caller is not cancelled itself. A `void` CALL counts as returning an `int`:
 *         -ECANCELED if it ended cancelled, else 0.
 */
#define weft_timeout(duration, call)                                                               \
    (WEFT__BY_RESULT(call, weft__timeout_int, weft__timeout_long))(duration,                       \
                                                                   WEFT__CAPTURE_ANY(call, #call))

WEFT_API weft_async int weft__timeout_int(int64_t duration, weft__frame *call);
WEFT_API weft_async long weft__timeout_long(int64_t duration, weft__frame *call);

#endif
