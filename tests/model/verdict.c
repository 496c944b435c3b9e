/* Works out which operation a wait's result came from, and checks that no other had an effect. */
#include "model/wait.h"

/* Follows the winners down from `self`. Gives a timeout if the result is that timeout's. */
static const call *find_winner(const call *self, long result) {
    if (self->operation == TIMEOUT) {
        bool has_fired = result == -ETIMEDOUT && self->duration != WEFT_FOREVER;
        return has_fired ? self : find_winner(self->parts, result);
    }
    if (self->part_count == 0)
        return self;
    require(self->chosen < self->part_count, ONCE "%s gave %ld and named no winner", name_of(self),
            result);
    return find_winner(&self->parts[self->chosen], result);
}

static bool holds_data(const call *self) {
    for (size_t i = 0; self->operation <= READ_EXACT && i < self->size; i++) {
        if (self->into.bytes[i] != '\0')
            return true;
    }
    return false;
}

/* With a shared output, the winner's data shows whether a loser wrote there. */
static void check_losers(const waiting *self, const call *winner) {
    for (size_t i = 0; i < self->call_count; i++) {
        const call *loser = &self->calls[i];
        if (loser == winner || !loser->source)
            continue;
        bool has_taken = loser->own.item != 0 || loser->own.stream || loser->own.text ||
                         (!self->shared_bytes && holds_data(loser));
        require(!has_taken, LOSERS "%s did not win, yet its output has data", name_of(loser));
    }
}

static bool names(const call *select, const source *named) {
    for (size_t i = 0; i < select->part_count; i++) {
        if (select->parts[i].source == named)
            return true;
    }
    return false;
}

static bool is_chosen(const call *self) {
    const call *whole = self->whole;
    return whole->operation == TIMEOUT || self == &whole->parts[whole->chosen];
}

static bool is_chosen_throughout(const call *self) {
    return !self->whole || (is_chosen(self) && is_chosen_throughout(self->whole));
}

/* An item that was sent before the close cannot be taken back, so its send must be named: by a
 * select that met the close, or by every select and race round it. */
static void take_served_sends(const waiting *self) {
    for (size_t i = 1; i < self->call_count; i++) {
        const call *send = &self->calls[i];
        if (send->operation != SEND || !is_chosen(send))
            continue;
        bool met_close = send->whole->operation == SELECT && names(send->whole, self->closed);
        if (met_close || is_chosen_throughout(send))
            send->source->kind->take(send, 0);
    }
}

static void judge_one(const waiting *self) {
    const char *name = name_of(self->calls);
    long result = self->result;
    if (result == -EBADF) {
        require(self->closed, CLOSING "%s gave -EBADF, though nothing was closed", name);
        take_served_sends(self);
        return;
    }
    require(!self->was_closed_under_way,
            CLOSING "%s gave %ld, not -EBADF, though a handle was closed under it", name, result);

    const call *winner = result == -ECANCELED ? NULL : find_winner(self->calls, result);
    check_losers(self, winner);
    if (!winner || !winner->source) {
        require(!self->came_in_time, IN_TIME "%s timed out with its input waiting", name);
        require(winner || self->was_cancelled || weft_scope_expired(&self->scope),
                ERRORS "%s gave -ECANCELED, though nobody cancelled it", name);
        require(!winner || winner->duration != WEFT_FOREVER, IN_TIME "an endless pause ended");
        return;
    }
    if (winner->operation == READ && winner->whole && winner->whole->arms && result == 0)
        result = (long)winner->arm_count;
    note("  %s on source %zu has won", name_of(winner), winner->source->number);
    winner->source->kind->take(winner, result);
}

/* The item that it received, or 0. */
static size_t item_won(const waiting *self) {
    const call *winner = self->result == 0 ? find_winner(self->calls, 0) : NULL;
    return winner && winner->operation == RECEIVE ? *winner->into.item : 0;
}

void judge_wait(const waiting *self) {
    bool rival_is_first = self->rival && item_won(self->rival) < item_won(self);
    if (rival_is_first)
        judge_one(self->rival);
    judge_one(self);
    if (self->rival && !rival_is_first)
        judge_one(self->rival);
}
