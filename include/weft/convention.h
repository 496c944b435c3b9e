/**
 * @file
 * The calling convention: what the macros and the code from weftc compile against.
 *
 * Nothing here is for direct use. Object files inline these layouts, so they change only with
 * the minor version. docs/internals.md explains the protocol.
 */
#ifndef WEFT_CONVENTION_H
#define WEFT_CONVENTION_H

#include <stddef.h>
#include <stdint.h>
#include <weft/version.h>

typedef struct weft__frame weft__frame;

/* One for each async function. */
typedef struct weft__function {
    /* Opens the gate and continues `frame`, until it suspends again or delivers its result. */
    void (*resume)(weft__frame *frame);
    const char *name;
    size_t frame_size;
    size_t frame_alignment;
    size_t result_size;
} weft__function;

/* A place where a function can stand still: its start (state 0), or one of its awaits. */
typedef struct weft__site {
    const weft__function *function;
    const char *file;
    uint32_t line;
    uint32_t state;
} weft__site;

/* The first member of every frame. */
struct weft__frame {
    const weft__site *site;
    weft__frame *parent;
};

typedef struct weft__thread {
    /* A call whose stack frame lies below this address stores its arguments and stops. It is
     * closed, which is the highest address, outside a task and during a capture, a suspension or a
     * resume. */
    uintptr_t gate;
    /* What the gate is while a task runs. */
    uintptr_t open_gate;
    /* During a suspension, where the next caller up stores its own frame. Otherwise NULL. */
    weft__frame **link;
    /* The running task, or NULL. It starts with the slot for its innermost frame. A suspension that
     * links to that slot, and has parked the task nowhere, is a yield. */
    weft__frame **task;
    /* A function from weftc is resumed by calling it again, and finds its frame here. */
    weft__frame *resumed;
    /* What the frame that is being resumed has awaited: the value if it fits, or else its place. */
    union {
        int narrow;
        long wide;
        uint64_t bits;
        const void *elsewhere;
    } result;
    /* The call that the innermost capture got. A call comes last in its capture, after the captures
     * in its arguments have ended, so there is never more than one. */
    weft__frame *captured;
    unsigned capture_depth;
    /* The scheduler's own. They are here so that it needs the address of one thread-local only. */
    int budget;
    int budget_floor;
    int pause;
} weft__thread;

WEFT__API WEFT__PER_THREAD weft__thread weft__this_thread;

/* The test at the start of every async function. Unlike the frame's address, the stack pointer at
 * the call costs gcc no frame pointer; a local's address would mislead under AddressSanitizer. */
WEFT__INLINE int weft__must_stop(void) {
    return (int)__builtin_expect((uintptr_t)__builtin_dwarf_cfa() < weft__this_thread.gate, 0);
}

/* The test after every awaited call. */
WEFT__INLINE int weft__suspended(void) {
    return (int)__builtin_expect(weft__this_thread.link != NULL, 0);
}

/* Makes `frame` the parent of the call that has just suspended. */
WEFT__INLINE void weft__link(weft__frame *frame, const weft__site *site) {
    frame->site = site;
    *weft__this_thread.link = frame;
    weft__this_thread.link = &frame->parent;
}

/* Returns the frame that `function` is to continue, or NULL if this is a new call. */
WEFT__INLINE void *weft__reenter(const weft__function *function) {
    weft__frame *frame = weft__this_thread.resumed;
    if (__builtin_expect(!frame || frame->site->function != function, 0))
        return NULL;
    weft__this_thread.resumed = NULL;
    weft__this_thread.gate = weft__this_thread.open_gate;
    return frame;
}

/* Hands the result of a resumed function to its parent. A large one has to lie in its frame. */
WEFT__INLINE void weft__deliver(const void *result, size_t size) {
    if (size > sizeof weft__this_thread.result)
        weft__this_thread.result.elsewhere = result;
    else /* Without the second test, gcc at -O0 warns of a copy that is never made. */
        __builtin_memcpy(&weft__this_thread.result, result,
                         size > sizeof weft__this_thread.result ? 0 : size);
}

/* Where a resumed function finds the result of its await, until it makes another call. */
WEFT__INLINE const void *weft__awaited(size_t size) {
    return size > sizeof weft__this_thread.result ? weft__this_thread.result.elsewhere
                                                  : &weft__this_thread.result;
}

WEFT__HOT void *weft__frame_new(const weft__site *site);
WEFT__HOT void weft__frame_free(weft__frame *frame);

/* Returns a frame for the arguments of a call that must stop. */
WEFT__HOT void *weft__stop(const weft__site *start);

/* Stops the program: a call made by `function` suspended, and no await claimed it. */
WEFT__API __attribute__((__noreturn__)) void weft__unclaimed(const char *function);

/* Stops the program if a function is returning with a scope or group open in its frame. */
WEFT__API void weft__check_scopes_ended(const weft__frame *frame);

/* Bracket deferred code that awaits, and shield it. */
WEFT__API void weft__cleanup_begin(void);
WEFT__API void weft__cleanup_end(void);

/* Stops the program: a capture holds more than its call, or else `call` made none. */
WEFT__API __attribute__((__noreturn__)) void weft__bad_capture(const char *call);

WEFT__INLINE void weft__capture_begin(void) {
    if (weft__this_thread.captured)
        weft__bad_capture("");
    weft__this_thread.capture_depth++;
    weft__this_thread.gate = UINTPTR_MAX;
}

WEFT__INLINE weft__frame *weft__capture_end(const char *call) {
    weft__frame *frame = weft__this_thread.captured;
    if (!frame)
        weft__bad_capture(call);
    weft__this_thread.captured = NULL;
    if (__builtin_expect(--weft__this_thread.capture_depth == 0 && !weft__suspended(), 1))
        weft__this_thread.gate = weft__this_thread.open_gate;
    return frame;
}

/* Runs the captured call of an `async int main`. */
WEFT__API int weft__main(weft__frame *call);

/* Chooses by the type of `call`. A compile error that leads here means that the call returns
 * something other than void, int or long. */
#ifdef __cplusplus
template <class Result> struct weft__result_kind;
template <> struct weft__result_kind<void> { typedef char narrow; };
template <> struct weft__result_kind<int> { typedef char narrow; };
template <> struct weft__result_kind<long> { typedef long narrow; };
template <class Int, class Long> constexpr Int weft__choose(char, Int narrow, Long) {
    return narrow;
}
template <class Int, class Long> constexpr Long weft__choose(long, Int, Long wide) {
    return wide;
}
#define WEFT__BY_RESULT(call, if_void_or_int, if_long)                                             \
    weft__choose(typename weft__result_kind<decltype(call)>::narrow(), if_void_or_int, if_long)
template <class Size> constexpr Size weft__choose_for(int *, Size narrow, Size) {
    return narrow;
}
template <class Size> constexpr Size weft__choose_for(long *, Size, Size wide) {
    return wide;
}
#define WEFT__BY_POINTER(pointer, if_int, if_long)                                                 \
    weft__choose_for(decltype (&*(pointer))(), if_int, if_long)
#else
#define WEFT__BY_POINTER(pointer, if_int, if_long)                                                 \
    __extension__ _Generic((__typeof__(*(pointer)) *)0, int * : if_int, long * : if_long)
#define WEFT__BY_RESULT(call, if_void_or_int, if_long)                                             \
    __extension__ _Generic((__typeof__(call) *)0, void *: if_void_or_int, int *: if_void_or_int,   \
                           long *: if_long)
#endif

/* A pointer and the size of what it points to. A compound literal may bring commas with it. */
#ifdef __cplusplus
template <class Reference> struct weft__item;
template <class Item> struct weft__item<Item &> {
    static_assert(__is_trivially_copyable(Item), "Weft copies items as bytes: pass a pointer");
    static constexpr size_t size = sizeof(Item);
};
#define WEFT__SIZED(...) (__VA_ARGS__), weft__item<decltype(*(__VA_ARGS__))>::size
#else
#define WEFT__SIZED(...) (__VA_ARGS__), sizeof *(__VA_ARGS__)
#endif

/* The frame of a function called "weft::start" begins so. */
typedef struct weft__foreign_frame {
    weft__frame frame;
    /* Destroys the arguments of a call that has not started. */
    void (*discard)(struct weft__foreign_frame *frame);
} weft__foreign_frame;

/* Frees a captured call that will never be made, with the calls that it holds. */
WEFT__API void weft__discard(weft__frame *call);

/* `WEFT__CAPTURE_ANY` evaluates the arguments of `call` and gives its unstarted frame. That must be
 * an argument of a function that is named through `WEFT__HAND_TO`. */
#ifdef __cplusplus
#include <weft/detail/capture.hpp>
#else
#define WEFT__CAPTURE_ANY(call, text) (weft__capture_begin(), (void)(call), weft__capture_end(text))
#define WEFT__HAND_TO(function) function
#endif
#define WEFT__CAPTURE(call, text) ((void)WEFT__BY_RESULT(call, 0, 0), WEFT__CAPTURE_ANY(call, text))

#endif
