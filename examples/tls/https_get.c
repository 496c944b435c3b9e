/* Prints an HTTPS server's answer: `https_get example.com:443 /index.html`. */
#include <stdio.h>
#include <string.h>
#include <weft.h>
#include <weft/tls.h>

static async int get(const char *address, const char *path) {
    weft_stream *server;
    weft_tls_failure failure;
    int error = await weft_tls_connect(&server, address, NULL, &failure);
    if (error < 0) {
        fprintf(stderr, "%s\n", failure.message);
        return error;
    }
    defer weft_close(server);

    weft_appendf(server, "GET %s HTTP/1.0\r\nHost: %s\r\n\r\n", path, address);
    ssize_t result = await weft_flush(server);
    if (result == 0) {
        char buffer[4096];
        while ((result = await weft_read(server, buffer, sizeof buffer)) > 0)
            fwrite(buffer, 1, (size_t)result, stdout);
    }
    if (result < 0) {
        const weft_tls_failure *cause = weft_tls_stream_failure(server);
        fprintf(stderr, "%s\n", cause ? cause->message : weft_strerror((int)result));
    }
    return (int)result;
}

async int main(int argc, char **argv) {
    if (argc != 3 || argv[2][0] != '/' || strpbrk(argv[2], " \r\n")) {
        fprintf(stderr, "usage: %s HOST:PORT /PATH\n", argv[0]);
        return 2;
    }
    return await weft_timeout(WEFT_SEC(30), get(argv[1], argv[2])) < 0;
}
