// The least that runs C++20 coroutines: no cancellation, fairness, timers, threads or exceptions.
#pragma once

#include <coroutine>
#include <cstdint>
#include <exception>
#include <utility>

// NOLINTBEGIN(misc-non-private-member-variables-in-classes): promises and awaiters are records.

// A suspended coroutine's place in a queue. It lives in that coroutine's frame.
struct Waiter {
    Waiter *next;
    std::coroutine_handle<> coroutine;
};

class Queue {
  public:
    auto wait() {
        struct Awaiter : std::suspend_always {
            Queue &queue;
            Waiter waiter;

            void await_suspend(std::coroutine_handle<> coroutine) {
                waiter.coroutine = coroutine;
                queue.push(waiter);
            }
        };
        return Awaiter{{}, *this, {}};
    }

    void push(Waiter &waiter) {
        waiter.next = nullptr;
        *tail = &waiter;
        tail = &waiter.next;
    }

    // Resumes those that wait now, but not those that they add.
    void resume_waiting() {
        Waiter *waiter = std::exchange(head, nullptr);
        tail = &head;
        while (waiter)
            std::exchange(waiter, waiter->next)->coroutine.resume();
    }

    void resume_until_empty() {
        while (head)
            resume_waiting();
    }

  private:
    Waiter *head = nullptr;
    Waiter **tail = &head;
};

inline constinit Queue ready;

// A coroutine that starts from the ready queue, and frees itself when it ends.
struct Task {
    struct promise_type {
        Task get_return_object() {
            return {};
        }
        auto initial_suspend() {
            return ready.wait();
        }
        std::suspend_never final_suspend() noexcept {
            return {};
        }
        void return_void() {}
        void unhandled_exception() {
            std::terminate();
        }
    };
};

// Owns a coroutine that starts when it is first resumed, and hands out numbers.
template <typename Promise> class Owner {
  public:
    using promise_type = Promise;

    explicit Owner(Promise &promise)
        : coroutine(std::coroutine_handle<Promise>::from_promise(promise)) {}
    Owner(Owner &&other) noexcept : coroutine(std::exchange(other.coroutine, {})) {}
    ~Owner() {
        if (coroutine)
            coroutine.destroy();
    }

  protected:
    std::coroutine_handle<Promise> coroutine;
};

struct NumberPromise {
    uint64_t number;

    std::suspend_always initial_suspend() {
        return {};
    }
    void unhandled_exception() {
        std::terminate();
    }
};

struct CallPromise;

// An async function. Control passes to it and back by symmetric transfer.
struct Call : Owner<CallPromise> {
    using Owner::Owner;

    bool await_ready() {
        return false;
    }
    std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller);
    uint64_t await_resume();
};

struct CallPromise : NumberPromise {
    std::coroutine_handle<> caller;

    struct ReturnToCaller : std::suspend_always {
        std::coroutine_handle<> await_suspend(std::coroutine_handle<CallPromise> callee) noexcept {
            return callee.promise().caller;
        }
    };

    Call get_return_object() {
        return Call(*this);
    }
    ReturnToCaller final_suspend() noexcept {
        return {};
    }
    void return_value(uint64_t result) {
        number = result;
    }
};

inline std::coroutine_handle<> Call::await_suspend(std::coroutine_handle<> caller) {
    coroutine.promise().caller = caller;
    return coroutine;
}

inline uint64_t Call::await_resume() {
    return coroutine.promise().number;
}

struct GeneratorPromise;

struct Generator : Owner<GeneratorPromise> {
    using Owner::Owner;

    // Returns false, and leaves `number` alone, once the generator has ended.
    bool next(uint64_t &number);
};

struct GeneratorPromise : NumberPromise {
    Generator get_return_object() {
        return Generator(*this);
    }
    std::suspend_always yield_value(uint64_t yielded) {
        number = yielded;
        return {};
    }
    std::suspend_always final_suspend() noexcept {
        return {};
    }
    void return_void() {}
};

inline bool Generator::next(uint64_t &number) {
    coroutine.resume();
    if (coroutine.done())
        return false;
    number = coroutine.promise().number;
    return true;
}

// NOLINTEND(misc-non-private-member-variables-in-classes)
