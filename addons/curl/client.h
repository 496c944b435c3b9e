/* What the files of weft-curl share. */
#ifndef WEFT_CURL_CLIENT_H
#define WEFT_CURL_CLIENT_H

#include <weft.h>
#include <weft/curl.h>

struct weft_curl {
    CURLM *multi;
    weft_loop *loop;
    /* One task for the timer, and one for each socket that libcurl waits for. */
    weft_group *tasks;
    bool is_closing;
    /* When libcurl wants to be called, or WEFT_FOREVER. */
    int64_t due;
    /* What went wrong in a callback, from where no transfer can be ended. */
    int failure;
    /* Tells the timer's task that `due` or `failure` has changed. */
    weft_event changed;
    /* A tree of <search.h>, by easy handle. CURLOPT_PRIVATE is the user's. */
    void *transfers;
};

/* End the transfers that libcurl has finished, or all of them. Not for use in its callbacks. */
void weft__curl_end_finished(weft_curl *client);
void weft__curl_end_all(weft_curl *client, int error);

/* The negative errno value, or 0, for a result of libcurl. */
int weft__curl_easy_error(CURL *easy, CURLcode code);
int weft__curl_multi_error(CURLMcode code);

#endif
