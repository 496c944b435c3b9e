/**
 * @file
 * Captures in C++11 and later, where any argument may throw. capture.h includes this.
 *
 * A temporary owns each captured call until all the arguments beside it have been evaluated.
 */
#ifndef WEFT_DETAIL_CAPTURE_HPP
#define WEFT_DETAIL_CAPTURE_HPP

#include <type_traits>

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

#define WEFT__CAPTURE_ANY(text, ...)                                                               \
    (weft__capture_guard().begin(), (void)(__VA_ARGS__), weft__captured().end(text))
#define WEFT__HAND_TO(function) weft__hand_to(function)

/* An enumeration stands for its underlying type, as it does in C. */
template <class Type, bool = std::is_enum<Type>::value> struct weft__plain { typedef Type type; };
template <class Type> struct weft__plain<Type, true> : std::underlying_type<Type> {};

template <class Type> struct weft__traits {
    typedef typename weft__plain<Type>::type plain;
    static constexpr bool is_integer =
        std::is_integral<plain>::value &&
        sizeof(typename std::conditional<std::is_void<Type>::value, char, Type>::type) <= 8;
    static constexpr bool is_signed = is_integer && std::is_signed<plain>::value;
};

#define WEFT__IS_INTEGER(type) weft__traits<type>::is_integer
#define WEFT__IS_SIGNED(type) weft__traits<type>::is_signed
#define WEFT__IS_VOID(type) std::is_void<type>::value
#define WEFT__UNQUALIFIED(place) typename std::decay<decltype(place)>::type
#define WEFT__IS_SAME(one, other)                                                                  \
    (std::is_same<one, other>::value && std::is_trivially_copyable<one>::value)
#define WEFT__REQUIRE(condition, rule)                                                             \
    sizeof(typename std::conditional<(condition), char, ::rule>::type)

template <class Type>
using weft__given = typename std::conditional<
    std::is_same<Type, unsigned>::value || std::is_same<Type, long>::value ||
        std::is_same<Type, unsigned long>::value || std::is_same<Type, long long>::value ||
        std::is_same<Type, unsigned long long>::value,
    Type, int>::type;

template <class Type, class First, int64_t (*Function)(First, weft__frame *)>
Type weft__as(First argument, weft__frame *call) {
    return static_cast<Type>(
        weft__keep_sign(std::is_unsigned<Type>::value && sizeof(Type) == sizeof(int64_t),
                        Function(argument, call)));
}

template <class First> First weft__first_of(int64_t (*)(First, weft__frame *));

#define WEFT__FOR_RESULT(name, result)                                                             \
    weft__as<weft__given<typename weft__plain<result>::type>, decltype(weft__first_of(name)), name>
#define WEFT__FOR_EACH_RESULT(name, first)

#endif
