#include "backend/sim/world.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <weft/time.h>

#define DIGITS "0123456789"

enum {
    /* Hosts have the addresses from 10.0.0.1 on. */
    NETWORK = 10,
    MOST_HOSTS = 1 << 20,
};

static void *or_stop(void *memory) {
    if (!memory)
        weft__fatal("weft_sim", "out of memory", "");
    return memory;
}

void *weft__sim_alloc(size_t size) {
    return or_stop(calloc(1, size));
}

void *weft__sim_alloc_raw(size_t size) {
    return or_stop(malloc(size));
}

/* Gives the name in lower case, without a final dot. False if it is too long. */
static bool fold(char folded[WEFT__SIM_NAME_SIZE], const char *name) {
    size_t length = strlen(name);
    length -= length > 0 && name[length - 1] == '.';
    if (length >= WEFT__SIM_NAME_SIZE)
        return false;
    for (size_t i = 0; i < length; i++)
        folded[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
    folded[length] = '\0';
    return true;
}

static weft__sim_host **slot_for(const weft_sim *sim, const char *folded) {
    uint32_t hash = 2166136261U;
    for (const char *next = folded; *next; next++)
        hash = (hash ^ (unsigned char)*next) * 16777619U;
    for (;; hash++) {
        weft__sim_host **slot = &sim->by_name[hash % (2 * sim->capacity)];
        if (!*slot || strcmp((*slot)->name, folded) == 0)
            return slot;
    }
}

weft__sim_host *weft__sim_find(const weft_sim *sim, const char *name) {
    char folded[WEFT__SIM_NAME_SIZE];
    return sim->capacity > 0 && fold(folded, name) ? *slot_for(sim, folded) : NULL;
}

static void *widen(void *pointers, size_t count, size_t capacity) {
    void *wider = weft__sim_alloc(capacity * sizeof(void *));
    if (count > 0)
        memcpy(wider, pointers, count * sizeof(void *));
    free(pointers);
    return wider;
}

static void grow(weft_sim *sim) {
    sim->capacity = sim->capacity > 0 ? 2 * sim->capacity : 8;
    sim->hosts = widen(sim->hosts, sim->host_count, sim->capacity);
    sim->awake = widen(sim->awake, sim->awake_count, sim->capacity);
    sim->by_name = widen(sim->by_name, 0, 2 * (size_t)sim->capacity);
    for (uint32_t i = 0; i < sim->host_count; i++)
        *slot_for(sim, sim->hosts[i]->name) = sim->hosts[i];
}

/* Whether others could reach a host by this name. */
static bool is_reachable(const char *name) {
    const char *last = strrchr(name, '.');
    last = last ? last + 1 : name;
    return name[strspn(name, "abcdefghijklmnopqrstuvwxyz" DIGITS "-_.")] == '\0' &&
           name[strspn(name, DIGITS ".")] != '\0' && *name != '.' && *last != '\0' &&
           !strstr(name, "..") && strcmp(last, "localhost") != 0 && !weft__name_is_number(name);
}

weft__sim_host *weft__sim_host_for(weft_sim *sim, const char *name, const char *caller) {
    if (!name)
        weft__fatal(caller, "needs the name of one host, not NULL", "");
    weft__sim_host *host = weft__sim_find(sim, name);
    if (host)
        return host;
    char folded[WEFT__SIM_NAME_SIZE];
    if (!fold(folded, name) || !is_reachable(folded))
        weft__fatal(caller,
                    "a host needs a host name of up to 63 characters, not localhost: ", name);
    if (sim->host_count == MOST_HOSTS)
        weft__fatal(caller, "a simulation has at most 1,048,576 hosts", "");
    if (sim->host_count == sim->capacity)
        grow(sim);
    host = weft__sim_alloc(sizeof *host);
    *host = (weft__sim_host){.sim = sim, .index = sim->host_count};
    memcpy(host->name, folded, strlen(folded));
    return sim->hosts[sim->host_count++] = *slot_for(sim, folded) = host;
}

weft__sim_host *weft__sim_known_host(const weft_sim *sim, const char *name, const char *caller) {
    weft__sim_host *host = name ? weft__sim_find(sim, name) : NULL;
    if (!host)
        weft__fatal(caller, "no host is called ", name ? name : "NULL");
    return host;
}

void weft__sim_address_of(const weft__sim_host *owner, uint8_t host[4]) {
    uint32_t number = owner->index + 1;
    host[0] = NETWORK;
    for (int i = 3; i > 0; i--, number >>= 8)
        host[i] = (uint8_t)number;
}

weft__sim_host *weft__sim_owner_of(const weft_sim *sim, const uint8_t host[4]) {
    uint32_t index = ((uint32_t)host[1] << 16 | (uint32_t)host[2] << 8 | host[3]) - 1;
    return host[0] == NETWORK && index < sim->host_count ? sim->hosts[index] : NULL;
}

uint32_t weft_sim_random(weft_sim *sim, uint32_t limit) {
    return weft__random(&sim->random_state, limit);
}

bool weft__sim_chance(weft_sim *sim, double rate) {
    return rate > 0 && weft_sim_random(sim, UINT32_MAX) < rate * UINT32_MAX;
}

int64_t weft__sim_between(weft_sim *sim, int64_t least, int64_t most) {
    uint64_t span = (uint64_t)most - (uint64_t)least;
    if (span < UINT32_MAX)
        return least + weft_sim_random(sim, (uint32_t)span + 1);
    uint64_t high = weft_sim_random(sim, UINT32_MAX);
    return least + (int64_t)((high << 32 | weft_sim_random(sim, UINT32_MAX)) % (span + 1));
}

uint64_t weft_sim_seed(const weft_sim *sim) {
    return sim->options.seed;
}

int64_t weft_sim_now(const weft_sim *sim) {
    return sim->now;
}

static void print_time(FILE *out, int width, int64_t time) {
    fprintf(out, "%*" PRId64 ".%06d", width, time / WEFT_SEC(1), (int)(time % WEFT_SEC(1) / 1000));
}

/* The line is flushed, since the next thing may be an abort. */
static void print_event(const weft_sim *sim, const weft__sim_host *host, const char *format,
                        va_list arguments) {
    FILE *out = sim->options.events;
    print_time(out, 4, sim->now);
    fprintf(out, " %-10s ", host ? host->name : "-");
    vfprintf(out, format, arguments);
    fputc('\n', out);
    fflush(out);
}

void weft__sim_event(const weft_sim *sim, const weft__sim_host *host, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_event(sim, host, format, arguments);
    va_end(arguments);
}

static weft__sim_host *running_host(const weft_sim *sim) {
    weft__sim_host *host = weft__sim_caller();
    return host && host->sim == sim ? host : NULL;
}

void weft_sim_log(weft_sim *sim, const char *format, ...) {
    if (!sim || !sim->options.events)
        return;
    va_list arguments;
    va_start(arguments, format);
    print_event(sim, running_host(sim), format, arguments);
    va_end(arguments);
}

void weft__sim_report(const weft_sim *sim, const char *format, ...) {
    FILE *out = sim->options.report;
    fprintf(out, "weft: seed %" PRIu64 " failed at ", sim->options.seed);
    print_time(out, 1, sim->now);
    fputs(" s: ", out);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(out, format, arguments);
    va_end(arguments);
    fputc('\n', out);
    fflush(out);
}
