// What the workloads on Asio share.
#ifndef BENCH_ASIO_WORKLOADS_HPP
#define BENCH_ASIO_WORKLOADS_HPP

// Asio 1.22 uses std::exchange without including this.
#include <utility>

#include "../support/bench.h"
#include <asio/awaitable.hpp>
#include <asio/co_spawn.hpp>
#include <asio/experimental/channel.hpp>
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <asio/redirect_error.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_awaitable.hpp>
#include <chrono>
#include <exception>

// The default executor type, any_io_executor, adds an indirect call to every step.
using executor = asio::io_context::executor_type;
template <typename Result = void> using task = asio::awaitable<Result, executor>;
template <typename Item>
using channel = asio::experimental::channel<executor, void(asio::error_code, Item)>;
using timer = asio::steady_timer::rebind_executor<executor>::other;
inline constexpr asio::use_awaitable_t<executor> use_task;

// COUNT [SIZE]
struct job {
    executor loop;
    uint64_t count;
    uint64_t size;

    // How many whole rounds of `size` fit in `count`, but at least one.
    uint64_t rounds() const {
        return count > size ? count / size : 1;
    }
};

inline auto yield(const executor &loop) {
    return asio::post(loop, use_task);
}

// Asio has no way to join tasks. The event here is a channel rather than the usual timer, because
// once any timer exists, every pass over the run queue calls epoll_wait.
class group {
  public:
    explicit group(const executor &loop) : emptied(loop, 1) {}

    void spawn(task<> work) {
        running++;
        asio::co_spawn(emptied.get_executor(), std::move(work),
                       [this](const std::exception_ptr &error) {
                           if (error)
                               std::rethrow_exception(error);
                           if (--running == 0)
                               emptied.try_send(asio::error_code(), true);
                       });
    }

    task<> join() {
        while (running > 0)
            co_await emptied.async_receive(use_task);
    }

  private:
    channel<bool> emptied;
    uint64_t running = 0;
};

inline double time_each(int64_t start, uint64_t count) {
    return static_cast<double>(bench_now() - start) / static_cast<double>(count);
}

task<uint64_t> step(uint64_t sum, uint64_t addend);

// Each gives the figure to print.
task<double> time_call(job job);
task<double> time_depth(job job);
task<double> time_yield(job job);
task<double> time_spawn(job job);
task<double> weigh_parked(job job);
task<double> time_channel(job job);
task<double> time_producers(job job);
task<double> time_generator(job job);
task<double> time_timeout(job job);
task<double> time_timers(job job);
task<double> serve(job job);

#endif
