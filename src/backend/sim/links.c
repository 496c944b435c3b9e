#include "backend/sim/links.h"

#include <stdlib.h>
#include <weft/time.h>

#define LEAST_LATENCY WEFT_US(100)
#define MOST_LATENCY WEFT_MS(2)
#define LONGEST_PARTITION WEFT_SEC(10)

typedef struct pair {
    weft__sim_entry entry;
    weft__sim_host *one;
    weft__sim_host *other;
    weft__sim_rules rules;
    /* The stamp of a partition that came by chance, or 0. Its end must not undo one by hand. */
    uint64_t outage_stamp;
    weft__timer outage;
} pair;

static uint64_t key_of(const weft__sim_host *one, const weft__sim_host *other) {
    return one->index < other->index ? weft__sim_way(one, other) : weft__sim_way(other, one);
}

static pair *find_pair(const weft__sim_host *one, const weft__sim_host *other) {
    return (pair *)weft__sim_table_find(&one->sim->network->pairs, key_of(one, other));
}

static pair *pair_for(weft__sim_host *one, weft__sim_host *other) {
    pair *self = find_pair(one, other);
    if (self)
        return self;
    self = weft__sim_alloc(sizeof *self);
    self->one = one;
    self->other = other;
    weft__sim_table_add(&one->sim->network->pairs, &self->entry, key_of(one, other));
    return self;
}

static void free_pair(weft_sim *sim, pair *self) {
    weft__timer_stop(&sim->timers, &self->outage);
    weft__sim_table_remove(&sim->network->pairs, &self->entry);
    free(self);
}

/* The rules that hold for two hosts, in each of the two matters. */
typedef struct verdict {
    const weft__sim_rules *cut;
    const weft__sim_rules *link;
    bool is_cut;
} verdict;

static void weigh(verdict *so_far, const weft__sim_rules *rules) {
    if (rules->cut_stamp > so_far->cut->cut_stamp)
        so_far->cut = rules;
    if (rules->link_stamp > so_far->link->link_stamp)
        so_far->link = rules;
}

static verdict judge(const weft__sim_host *one, const weft__sim_host *other) {
    const weft__sim_network *network = one->sim->network;
    verdict result = {.cut = &network->rules, .link = &network->rules};
    if (network->last_stamp == 0)
        return result;
    if (one->stack)
        weigh(&result, &one->stack->rules);
    if (other->stack)
        weigh(&result, &other->stack->rules);
    const pair *own = find_pair(one, other);
    if (own)
        weigh(&result, &own->rules);
    result.is_cut = result.cut->is_cut || (own && own->outage_stamp > result.cut->cut_stamp);
    return result;
}

bool weft__sim_is_cut(const weft__sim_host *one, const weft__sim_host *other) {
    return one != other && judge(one, other).is_cut;
}

const weft_sim_link *weft__sim_link_between(const weft__sim_host *one,
                                            const weft__sim_host *other) {
    return &judge(one, other).link->link;
}

static const char *name_of(const weft__sim_host *host) {
    return host ? host->name : "every host";
}

static void announce(weft_sim *sim, weft__sim_host *one, weft__sim_host *other, bool is_cut) {
    WEFT__SIM_EVENT(sim, NULL, "%s between %s and %s", is_cut ? "partition" : "heal", name_of(one),
                    name_of(other));
    sim->network->on_change(sim, one, other);
}

static void end_outage(weft__timer *timer) {
    pair *self = WEFT__CONTAINER(timer, pair, outage);
    weft__sim_host *one = self->one;
    weft__sim_host *other = self->other;
    bool was_cut = weft__sim_is_cut(one, other);
    self->outage_stamp = 0;
    if (self->rules.cut_stamp == 0 && self->rules.link_stamp == 0)
        free_pair(one->sim, self);
    if (was_cut && !weft__sim_is_cut(one, other))
        announce(one->sim, one, other, false);
}

static void begin_outage(weft__sim_host *one, weft__sim_host *other, int64_t longest) {
    weft_sim *sim = one->sim;
    pair *self = pair_for(one, other);
    self->outage_stamp = ++sim->network->last_stamp;
    weft__timer_stop(&sim->timers, &self->outage);
    weft__timer_start(&sim->timers, &self->outage,
                      weft__time_after(sim->now, weft__sim_between(sim, 1, longest)), end_outage);
    announce(sim, one, other, true);
}

const weft_sim_link *weft__sim_enter_link(weft__sim_host *from, weft__sim_host *to) {
    verdict found = judge(from, to);
    const weft_sim_link *link = &found.link->link;
    if (!found.is_cut && weft__sim_chance(from->sim, link->partition))
        begin_outage(from, to, link->longest_partition);
    return link;
}

int64_t weft__sim_arrival(weft_sim *sim, const weft_sim_link *link) {
    return weft__time_after(sim->now,
                            weft__sim_between(sim, link->least_latency, link->most_latency));
}

static void check_rate(double rate, const char *name, const char *caller) {
    if (!(rate >= 0 && rate <= 1))
        weft__fatal(caller, "a link needs a rate from 0 to 1 for ", name);
}

/* A latency that is left to its default gives way to one that is set. */
static weft_sim_link complete(weft_sim_link link, const char *caller) {
    check_rate(link.loss, "loss", caller);
    check_rate(link.repeat, "repeat", caller);
    check_rate(link.reorder, "reorder", caller);
    check_rate(link.reset, "reset", caller);
    check_rate(link.partition, "partition", caller);
    if (link.longest_partition < 0)
        weft__fatal(caller, "a link's longest_partition is negative", "");
    if (link.longest_partition == 0)
        link.longest_partition = LONGEST_PARTITION;
    if (link.most_latency == 0)
        link.most_latency = link.least_latency > MOST_LATENCY ? link.least_latency : MOST_LATENCY;
    if (link.least_latency == 0)
        link.least_latency = link.most_latency < LEAST_LATENCY ? link.most_latency : LEAST_LATENCY;
    link.least_latency = link.least_latency > 0 ? link.least_latency : 0;
    link.most_latency = link.most_latency > 0 ? link.most_latency : 0;
    if (link.least_latency > link.most_latency)
        weft__fatal(caller, "a link's least_latency is above its most_latency", "");
    return link;
}

void weft__sim_links_begin(weft_sim *sim) {
    sim->network->rules.link = complete(sim->options.link, "weft_sim_new");
}

void weft__sim_links_end(weft_sim *sim) {
    weft__sim_table *pairs = &sim->network->pairs;
    for (size_t i = 0; i < pairs->capacity; i++) {
        for (weft__sim_entry *entry = pairs->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            free_pair(sim, (pair *)entry);
        }
    }
    free(pairs->buckets);
}

weft__sim_host *weft__sim_host_or_all(weft_sim *sim, const char *name, const char *caller) {
    return name ? weft__sim_host_for(sim, name, caller) : NULL;
}

static weft__sim_rules *rules_for(weft_sim *sim, weft__sim_host *one, weft__sim_host *other) {
    if (one && other)
        return &pair_for(one, other)->rules;
    return one || other ? &weft__sim_stack_of(one ? one : other)->rules : &sim->network->rules;
}

static void set_cut(weft_sim *sim, const char *first, const char *second, bool is_cut) {
    const char *caller = is_cut ? "weft_sim_partition" : "weft_sim_heal";
    weft__sim_host *one = weft__sim_host_or_all(sim, first, caller);
    weft__sim_host *other = weft__sim_host_or_all(sim, second, caller);
    if (one && one == other)
        return;
    weft__sim_rules *rules = rules_for(sim, one, other);
    rules->cut_stamp = ++sim->network->last_stamp;
    rules->is_cut = is_cut;
    announce(sim, one, other, is_cut);
}

void weft_sim_partition(weft_sim *sim, const char *one, const char *other) {
    set_cut(sim, one, other, true);
}

void weft_sim_heal(weft_sim *sim, const char *one, const char *other) {
    set_cut(sim, one, other, false);
}

void weft_sim_set_link(weft_sim *sim, const char *one, const char *other,
                       const weft_sim_link *link) {
    weft__sim_host *first = weft__sim_host_or_all(sim, one, __func__);
    weft__sim_host *second = weft__sim_host_or_all(sim, other, __func__);
    weft__sim_rules *rules = rules_for(sim, first, second);
    rules->link = complete(link ? *link : sim->options.link, __func__);
    rules->link_stamp = ++sim->network->last_stamp;
    WEFT__SIM_EVENT(sim, NULL, "new link between %s and %s", name_of(first), name_of(second));
}
