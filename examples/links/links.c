/*
 * A link checker. It crawls one site with a task for each link, and never fetches from another.
 *
 *     links [-j REQUESTS] [-t MILLISECONDS] [-s PAGE_BYTES] [-n LINKS] URL
 *
 * It exits with 1 if a link is broken; otherwise with 2 if it could not check them all. To build:
 *
 *     weftc cc links.c $(pkg-config --cflags --libs weft-curl libxml-2.0) -o links
 */
#include <libxml/HTMLparser.h>
#include <libxml/hash.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>
#include <weft.h>
#include <weft/curl.h>

enum verdict {
    GOOD,
    BROKEN,
    SKIPPED,
    UNCHECKED,
    VERDICTS
};

struct link {
    const struct link *source;   /* where it was first found; NULL for the start */
    const struct link *redirect; /* where it leads, if it is a redirect */
    char *url;
};

/* The tasks share this without a lock, since they take turns only at an await. */
struct crawl {
    long requests, timeout_ms, page_limit, link_limit;
    CURLU *start;
    weft_curl *client;
    weft_group *tasks;
    weft_semaphore slots;
    xmlHashTable *links; /* every link so far, by URL */
    long counts[VERDICTS];
    const char *cut_short; /* why some links were never looked at */
};

struct page {
    struct crawl *crawl;
    const struct link *link;
    CURLU *base;
};

static async void check(struct crawl *crawl, struct link *link);

static void report(struct crawl *crawl, const struct link *link, enum verdict verdict,
                   const char *reason) {
    static const char *const names[] = {"good", "broken", "skipped", "unchecked"};
    crawl->counts[verdict]++;
    if (verdict != GOOD)
        printf("%s %s (%s) from %s\n", names[verdict], link->url, reason,
               link->source ? link->source->url : "the command line");
}

static bool same_part(CURLU *one, CURLU *other, CURLUPart part) {
    char *a = NULL, *b = NULL;
    defer curl_free(a);
    defer curl_free(b);
    return curl_url_get(one, part, &a, CURLU_DEFAULT_PORT) == CURLUE_OK &&
           curl_url_get(other, part, &b, CURLU_DEFAULT_PORT) == CURLUE_OK && !strcasecmp(a, b);
}

static bool same_origin(CURLU *one, CURLU *other) {
    return same_part(one, other, CURLUPART_SCHEME) && same_part(one, other, CURLUPART_HOST) &&
           same_part(one, other, CURLUPART_PORT);
}

/* Drops the fragment and the spaces at each end, and leaves only ASCII that is safe to print. */
static char *tidy(const char *reference) {
    const unsigned char *c = (const unsigned char *)reference + strspn(reference, " \t\r\n");
    size_t size = strcspn((const char *)c, "#");
    while (size > 0 && c[size - 1] <= ' ')
        size--;
    char *text = calloc(size + 1, 3), *end = text;
    for (; text && size > 0; size--, c++)
        if (*c > ' ' && *c <= '~')
            *end++ = (char)*c;
        else if (!strchr("\t\r\n", *c))
            end += snprintf(end, 4, "%%%02X", *c);
    return text;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): the analyser takes a defer for dead code. */

/* Moves `url` along a reference, which may be relative or empty. */
static CURLUcode resolve(CURLU *url, const char *reference) {
    char *text = tidy(reference);
    defer free(text);
    if (!text || !url)
        return CURLUE_OUT_OF_MEMORY;
    return *text ? curl_url_set(url, CURLUPART_URL, text, 0) : CURLUE_OK;
}

static struct link *remember(struct crawl *crawl, const char *url, const struct link *source) {
    if (xmlHashSize(crawl->links) >= crawl->link_limit) {
        crawl->cut_short = "too many links";
        return NULL;
    }
    struct link *link = malloc(sizeof *link);
    char *copy = strdup(url);
    if (!link || !copy || xmlHashAddEntry(crawl->links, BAD_CAST url, link) < 0) {
        free(link);
        free(copy);
        crawl->cut_short = "out of memory";
        return NULL;
    }
    *link = (struct link){.source = source, .url = copy};
    return link;
}

/* Every link and every redirect comes through here, so nothing can lead off the site. */
static const struct link *follow(const struct page *page, const char *reference) {
    struct crawl *crawl = page->crawl;
    CURLU *url = curl_url_dup(page->base);
    defer curl_url_cleanup(url);
    char *absolute = NULL;
    defer curl_free(absolute);
    CURLUcode code = resolve(url, reference);
    if (code == CURLUE_OK)
        code = curl_url_get(url, CURLUPART_URL, &absolute, CURLU_NO_DEFAULT_PORT);
    char *name = tidy(absolute ? absolute : reference);
    defer free(name);
    if (!name || code == CURLUE_OUT_OF_MEMORY) {
        crawl->cut_short = "out of memory";
        return NULL;
    }

    struct link *link = xmlHashLookup(crawl->links, BAD_CAST name);
    if (link || !(link = remember(crawl, name, page->link)))
        return link;
    if (code == CURLUE_OK && same_origin(url, crawl->start))
        weft_spawn(crawl->tasks, check(crawl, link));
    else if (code == CURLUE_OK || code == CURLUE_UNSUPPORTED_SCHEME)
        report(crawl, link, SKIPPED, "another origin");
    else
        report(crawl, link, BROKEN, curl_url_strerror(code));
    return link;
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */

static void on_element(void *argument, const xmlChar *element, const xmlChar **attributes) {
    struct page *page = argument;
    for (; attributes && attributes[0]; attributes += 2) {
        const char *name = (const char *)attributes[0], *value = (const char *)attributes[1];
        if (!value || (strcmp(name, "href") != 0 && strcmp(name, "src") != 0))
            continue;
        if (xmlStrEqual(element, BAD_CAST "base"))
            (void)resolve(page->base, value); /* as in a browser, a bad one is ignored */
        else
            follow(page, value);
    }
}

static void scan(struct page *page, const char *html, int size) {
    htmlSAXHandler handler = {.startElement = on_element};
    htmlParserCtxt *parser =
        htmlCreatePushParserCtxt(&handler, page, NULL, 0, NULL, XML_CHAR_ENCODING_UTF8);
    if (!parser) {
        page->crawl->cut_short = "out of memory";
        return;
    }
    htmlParseChunk(parser, html, size, 1); /* it reads on after a mistake in the page */
    htmlFreeParserCtxt(parser);
}

static void redirect(struct page *page, struct link *link, const char *location) {
    const struct link *target = follow(page, location), *end = target;
    while (end && end != link)
        end = end->redirect;
    if (!end)
        link->redirect = target;
    report(page->crawl, link, end ? BROKEN : GOOD, "a loop of redirects");
}

/* Judges a finished transfer, of which `size` is the result, and follows what it leads to. */
static void examine(struct page *page, struct link *link, CURL *easy, const char *body,
                    ssize_t size) {
    struct crawl *crawl = page->crawl;
    long status = 0;
    const char *type = NULL, *location = NULL;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(easy, CURLINFO_CONTENT_TYPE, &type);
    curl_easy_getinfo(easy, CURLINFO_REDIRECT_URL, &location);
    bool html = type && strncasecmp(type, "text/html", strlen("text/html")) == 0;

    if (size < 0 && size != -EMSGSIZE) {
        report(crawl, link, BROKEN, weft_strerror((int)size));
    } else if (location) {
        redirect(page, link, location);
    } else if (status / 100 != 2) {
        char reason[32];
        snprintf(reason, sizeof reason, "status %ld", status);
        report(crawl, link, BROKEN, reason);
    } else if (html && size == -EMSGSIZE) {
        report(crawl, link, UNCHECKED, "too large to read");
    } else {
        report(crawl, link, GOOD, NULL);
        if (html)
            scan(page, body, (int)size);
    }
}

static async void check(struct crawl *crawl, struct link *link) {
    if (await weft_semaphore_acquire(&crawl->slots) < 0) {
        crawl->counts[UNCHECKED]++;
        return;
    }
    defer weft_semaphore_release(&crawl->slots, 1);

    struct page page = {crawl, link, curl_url()};
    defer curl_url_cleanup(page.base);
    CURL *easy = curl_easy_init();
    defer curl_easy_cleanup(easy);
    if (!easy || curl_url_set(page.base, CURLUPART_URL, link->url, 0) != CURLUE_OK ||
        curl_easy_setopt(easy, CURLOPT_URL, link->url) != CURLE_OK ||
        curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https") != CURLE_OK) {
        report(crawl, link, UNCHECKED, "cannot make the request");
        return;
    }

    /* The time starts here, so the wait for a slot does not count. */
    char *body;
    ssize_t size = await weft_timeout(
        WEFT_MS(crawl->timeout_ms),
        weft_curl_fetch(crawl->client, easy, &body, (size_t)crawl->page_limit, NULL));
    defer free(body);
    if (size == -ECANCELED)
        crawl->counts[UNCHECKED]++;
    else
        examine(&page, link, easy, body, size);
}

static void free_link(void *link, const xmlChar *url) {
    (void)url;
    free(((struct link *)link)->url);
    free(link);
}

static async int run(struct crawl *crawl) {
    weft_signals *stop;
    int error = weft_signals_open(&stop, SIGINT, SIGTERM);
    if (error < 0)
        return error;
    defer weft_signals_close(stop);

    crawl->client = weft_curl_new();
    defer await weft_curl_free(crawl->client);
    crawl->links = xmlHashCreate(0);
    defer xmlHashFree(crawl->links, free_link);
    if (!crawl->client || !crawl->links)
        return -ENOMEM;
    weft_semaphore_release(&crawl->slots, (size_t)crawl->requests);

    /* Tasks add tasks to the group, so it is empty only when the whole site is done. */
    WEFT_GROUP(tasks);
    crawl->tasks = &tasks;
    follow(&(struct page){crawl, NULL, crawl->start}, "");

    /* A signal cancels the join, which cancels the tasks and waits for them. */
    long result = await weft_race(NULL, weft_join(&tasks), weft_signals_next(stop));
    crawl->tasks = NULL;
    if (result > 0) /* the signal's number */
        crawl->cut_short = "interrupted";
    return result < 0 ? (int)result : 0;
}

static bool read_arguments(struct crawl *crawl, int argc, char **argv) {
    for (int option; (option = getopt(argc, argv, "j:t:s:n:")) != -1;) {
        long *setting = option == 'j'   ? &crawl->requests
                        : option == 't' ? &crawl->timeout_ms
                        : option == 's' ? &crawl->page_limit
                        : option == 'n' ? &crawl->link_limit
                                        : NULL;
        if (!setting)
            return false;
        char *end;
        *setting = strtol(optarg, &end, 10);
        if (*end || *setting < 1 || *setting > INT_MAX) {
            fprintf(stderr, "links: -%c takes a number from 1 to %d\n", option, INT_MAX);
            return false;
        }
    }
    if (optind != argc - 1)
        return false;
    const char *url = argv[optind];
    if ((!strncasecmp(url, "http://", 7) || !strncasecmp(url, "https://", 8)) &&
        resolve(crawl->start, url) == CURLUE_OK)
        return true;
    fprintf(stderr, "links: not an http or https URL: %s\n", url);
    return false;
}

async int main(int argc, char **argv) {
    struct crawl crawl = {
        .requests = 8, .timeout_ms = 10000, .page_limit = 4 << 20, .link_limit = 10000};
    crawl.start = curl_url();
    defer curl_url_cleanup(crawl.start);
    if (!read_arguments(&crawl, argc, argv)) {
        fputs("usage: links [-j REQUESTS] [-t MILLISECONDS] [-s PAGE_BYTES] [-n LINKS] URL\n",
              stderr);
        return 2;
    }

    int error = await run(&crawl);
    if (error < 0)
        crawl.cut_short = weft_strerror(error);
    if (crawl.cut_short)
        printf("cut short: %s\n", crawl.cut_short);
    const long *counts = crawl.counts;
    printf("%ld good, %ld broken, %ld skipped, %ld unchecked\n", counts[GOOD], counts[BROKEN],
           counts[SKIPPED], counts[UNCHECKED]);
    if (counts[BROKEN] > 0)
        return 1;
    return crawl.cut_short || counts[UNCHECKED] > 0 ? 2 : 0;
}
