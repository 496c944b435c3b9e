// An echo server for the load client.
#include "workloads.hpp"
#include <asio/ip/tcp.hpp>
#include <asio/write.hpp>
#include <climits>
#include <memory>

using asio::ip::tcp;
using connection = tcp::socket::rebind_executor<executor>::other;
using acceptor = tcp::acceptor::rebind_executor<executor>::other;

// Errors come as codes, since an exception at each end of stream would slow short connections.
static task<> echo(connection peer, size_t size) {
    auto buffer = std::make_unique_for_overwrite<char[]>(size);
    asio::error_code error;
    auto token = asio::redirect_error(use_task, error);
    while (!error) {
        size_t count = co_await peer.async_read_some(asio::buffer(buffer.get(), size), token);
        if (!error)
            co_await asio::async_write(peer, asio::buffer(buffer.get(), count), token);
    }
}

task<double> serve(job job) {
    acceptor listener(job.loop, tcp::v4());
    // Connections inherit it, which saves each a system call.
    listener.set_option(tcp::no_delay(true));
    listener.bind({asio::ip::address_v4::loopback(), 0});
    // The kernel lowers the backlog to its own limit.
    listener.listen(INT_MAX);
    printf("%d\n", listener.local_endpoint().port());
    fflush(stdout);
    group peers(job.loop);
    for (;;) {
        connection peer = co_await listener.async_accept(use_task);
        peers.spawn(echo(std::move(peer), job.count));
    }
}
