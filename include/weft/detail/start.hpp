/**
 * @file
 * A chain of coroutines as an async function. Nothing here is for direct use.
 */
#ifndef WEFT_DETAIL_START_HPP
#define WEFT_DETAIL_START_HPP

#include <new>
#include <weft/detail/promise.hpp>

namespace weft::detail {

/* With the exception in flight, the terminate handler can say what it was. */
[[noreturn]] inline void
terminate_with([[maybe_unused]] const std::exception_ptr &thrown) noexcept {
    std::fputs("weft: weft::start: an exception cannot pass into C\n", stderr);
#ifdef __cpp_exceptions
    try {
        std::rethrow_exception(thrown);
    } catch (...) {
        std::terminate();
    }
#else
    std::terminate();
#endif
}

/* The frame of the async function that `weft::start` stands for. */
template <class Result> struct start_frame : chain {
    handle<Result> outermost;
    alignas(value_of<Result>) unsigned char result[sizeof(value_of<Result>)];

    static const weft__function function;
    static const weft__site entry;
    static const weft__site waiting;

    /* Returns whether it has ended, with its `result` set. */
    bool advance() noexcept {
        if (!run(&waiting))
            return false;
        const outcome<Result> ended = finish(outermost);
        if (ended.exception)
            terminate_with(ended.exception);
        if constexpr (!std::is_void_v<Result>)
            __builtin_memcpy(result, &*ended.value, sizeof result);
        return true;
    }

    static void destroy(weft__foreign_frame *unstarted) noexcept {
        static_cast<start_frame *>(unstarted)->outermost->destroy();
    }

    static void resume(weft__frame *resumed) noexcept {
        auto *self = static_cast<start_frame *>(reinterpret_cast<weft__foreign_frame *>(resumed));
        weft__this_thread.gate = weft__this_thread.open_gate;
        if (self->advance())
            weft__deliver(self->result, sizeof self->result);
    }

    static Result call(handle<Result> callee) noexcept {
        const bool stops = weft__must_stop() != 0;
        void *memory = stops ? weft__stop(&entry) : weft__frame_new(&entry);
        auto *self = new (memory)
            start_frame{{{{&entry, nullptr}, destroy}, callee, nullptr, 0}, callee, {}};
        callee->owner = self;
        const bool has_ended = !stops && self->advance();
        const auto value = from_bytes<value_of<Result>>(self->result);
        if (has_ended)
            weft__frame_free(&self->frame);
        return static_cast<Result>(value);
    }
};

template <class Result>
constinit const weft__function start_frame<Result>::function = {
    resume, "weft::start", sizeof(start_frame), alignof(start_frame),
    std::is_void_v<Result> ? 0 : sizeof(value_of<Result>)};
template <class Result>
constinit const weft__site start_frame<Result>::entry = {&function, __FILE__, __LINE__, 0};
template <class Result>
constinit const weft__site start_frame<Result>::waiting = {&function, __FILE__, __LINE__, 1};

} // namespace weft::detail

#endif
