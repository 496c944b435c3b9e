#include "request.h"

#include <string.h>

static int refuse(request *self, int status) {
    self->refusal = status;
    return -1;
}

static int on_begin(http_parser *parser) {
    request *self = parser->data;
    self->has_begun = true;
    return 0;
}

static int on_target(http_parser *parser, const char *bytes, size_t size) {
    request *self = parser->data;
    if (size >= sizeof self->target - self->target_size)
        return refuse(self, HTTP_STATUS_URI_TOO_LONG);
    memcpy(self->target + self->target_size, bytes, size);
    self->target_size += size;
    return 0;
}

/* Ends the target after its path. */
static const char *find_path(request *self) {
    struct http_parser_url url;
    http_parser_url_init(&url);
    if (http_parser_parse_url(self->target, self->target_size, 0, &url) != 0)
        return NULL;
    if (!(url.field_set & 1 << UF_PATH))
        return "/";
    char *path = self->target + url.field_data[UF_PATH].off;
    path[url.field_data[UF_PATH].len] = '\0';
    return path;
}

static int on_headers(http_parser *parser) {
    request *self = parser->data;
    self->has_headers = true;
    self->is_head = parser->method == HTTP_HEAD;
    if (parser->http_major != 1)
        return refuse(self, HTTP_STATUS_HTTP_VERSION_NOT_SUPPORTED);
    if (parser->method != HTTP_GET && !self->is_head)
        return refuse(self, HTTP_STATUS_METHOD_NOT_ALLOWED);
    if (parser->flags & F_CONTENTLENGTH && parser->content_length > self->room)
        return refuse(self, HTTP_STATUS_PAYLOAD_TOO_LARGE);
    self->path = find_path(self);
    return self->path ? 0 : refuse(self, HTTP_STATUS_BAD_REQUEST);
}

static int on_complete(http_parser *parser) {
    request *self = parser->data;
    self->is_complete = true;
    self->keeps_alive = http_should_keep_alive(parser);
    /* What follows belongs to the next request. */
    http_parser_pause(parser, 1);
    return 0;
}

void request_begin(request *self, size_t size_limit) {
    *self = (request){.room = size_limit};
    http_parser_init(&self->parser, HTTP_REQUEST);
    self->parser.data = self;
}

size_t request_feed(request *self, const char *bytes, size_t size) {
    static const http_parser_settings callbacks = {.on_message_begin = on_begin,
                                                   .on_url = on_target,
                                                   .on_headers_complete = on_headers,
                                                   .on_message_complete = on_complete};
    size_t taken = http_parser_execute(&self->parser, &callbacks, bytes,
                                       size < self->room ? size : self->room);
    self->room -= taken;
    if (self->is_complete || self->refusal)
        return taken;

    enum http_errno error = HTTP_PARSER_ERRNO(&self->parser);
    if (error != HPE_OK && error != HPE_HEADER_OVERFLOW)
        refuse(self, HTTP_STATUS_BAD_REQUEST);
    else if (error == HPE_HEADER_OVERFLOW || self->room == 0)
        refuse(self, self->has_headers ? HTTP_STATUS_PAYLOAD_TOO_LARGE
                                       : HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE);
    return taken;
}
