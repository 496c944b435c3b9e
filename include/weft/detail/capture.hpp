/**
 * @file
 * Captures in C++11 and later, where any argument may throw. Nothing here is for direct use.
 *
 * A temporary owns each captured call until all the arguments beside it have been evaluated.
 */
#ifndef WEFT_DETAIL_CAPTURE_HPP
#define WEFT_DETAIL_CAPTURE_HPP

#include <weft/convention.h>

/* Ends a capture whose arguments have thrown. After any other, the depth is lower already. */
struct weft__capture_guard {
    unsigned depth = ~0u;
    void begin() {
        weft__capture_begin();
        depth = weft__this_thread.capture_depth;
    }
    ~weft__capture_guard() {
        if (weft__this_thread.capture_depth < depth)
            return;
        weft__frame *call = weft__this_thread.captured;
        weft__this_thread.captured = nullptr;
        weft__this_thread.capture_depth = depth - 1;
        if (depth == 1 && !weft__suspended())
            weft__this_thread.gate = weft__this_thread.open_gate;
        if (call)
            weft__discard(call);
    }
};

struct weft__captured {
    weft__frame *call = nullptr;
    weft__captured *end(const char *text) {
        call = weft__capture_end(text);
        return this;
    }
    ~weft__captured() {
        if (call)
            weft__discard(call);
    }
};

/* How an argument is held until the function is called, and what the function then gets. */
template <class Parameter> struct weft__argument {
    typedef Parameter held;
    static Parameter give(held value) {
        return value;
    }
};

template <> struct weft__argument<weft__frame *> {
    typedef weft__captured *held;
    static weft__frame *give(held owner) {
        weft__frame *call = owner->call;
        owner->call = nullptr;
        return call;
    }
};

template <class Result, class... Parameters> struct weft__receiver {
    Result (*function)(Parameters...);
    Result operator()(typename weft__argument<Parameters>::held... arguments) const {
        return function(weft__argument<Parameters>::give(arguments)...);
    }
};

template <class Result, class... Parameters>
weft__receiver<Result, Parameters...> weft__hand_to(Result (*function)(Parameters...)) {
    return {function};
}

#define WEFT__CAPTURE_ANY(call, text)                                                              \
    (weft__capture_guard().begin(), (void)(call), weft__captured().end(text))
#define WEFT__HAND_TO(function) weft__hand_to(function)

#endif
