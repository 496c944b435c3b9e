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
    unsigned char room[sizeof(value_of<Result>)];

    static const weft__function function;
    static const weft__site entry;
    static const weft__site waiting;

    static int body(weft__frame *frame, uint64_t awaited) noexcept {
        auto *self = static_cast<start_frame *>(reinterpret_cast<weft__foreign_frame *>(frame));
        if (!self->run(&waiting, awaited))
            return weft__unwinds;
        const outcome<Result> ended = finish(self->outermost);
        if (ended.exception)
            terminate_with(ended.exception);
        if constexpr (!std::is_void_v<Result>)
            self->ending.result = weft__pack(&*ended.value, sizeof self->room, self->room);
        return weft__ends;
    }

    static void destroy(weft__foreign_frame *unstarted) noexcept {
        static_cast<start_frame *>(unstarted)->outermost->destroy();
    }

    static Result call(handle<Result> callee) noexcept {
        const bool stops = weft__must_stop() != 0;
        void *memory = stops ? weft__stop(&entry) : weft__frame_new(&entry);
        auto *self = new (memory)
            start_frame{{{{{&entry, nullptr}, 0}, destroy}, callee, nullptr, 0}, callee, {}};
        callee->owner = self;
        weft__frame *frame = &self->ending.frame;
        unsigned char result[sizeof self->room] = {};
        if (!stops && body(frame, 0) == weft__ends) {
            weft__unpack(result, sizeof result, self->ending.result);
            weft__frame_free(frame);
        } else if (!stops) {
            weft__link(frame, weft__unwinds);
        }
        return static_cast<Result>(from_bytes<value_of<Result>>(result));
    }
};

template <class Result>
constinit const weft__function start_frame<Result>::function = {
    body,
    "weft::start",
    sizeof(start_frame),
    alignof(start_frame),
    std::is_void_v<Result> ? 0 : sizeof(value_of<Result>),
    weft__traits<Result>::is_signed};
template <class Result>
constinit const weft__site start_frame<Result>::entry = {&function, __FILE__, __LINE__, 0};
template <class Result>
constinit const weft__site start_frame<Result>::waiting = {&function, __FILE__, __LINE__, 1};

} // namespace weft::detail

#endif
