/* Most timeouts are cancelled young. So a node that is due far ahead is at first filed nowhere: its
 * block of slots is marked, and leaving costs nothing. Shortly before the earliest of them could be
 * due, a sweep hands all that are left to the wheel. */
#ifndef TK_QUEUE_NURSERY_H
#define TK_QUEUE_NURSERY_H

#include "queue/node.h"

#define TK_NURSERY_BLOCK TK_TUNED(16, 2) /* slots */
#define TK_NURSERY_SCALE (TK_NURSERY_BLOCK * TK_SLOT_SIZE)

/* It takes nodes due this far ahead, and is swept with this much time to spare. The difference is
 * the least time between two sweeps. */
#define TK_NURSERY_FAR  (4 * TAKT_SECOND)
#define TK_NURSERY_LEAD (2 * TAKT_SECOND)

typedef struct tk_nursery {
    takt_ns earliest; /* no later than any node added since the last sweep began */
    takt_ns sweeping; /* no later than any older one; TAKT_FOREVER between sweeps */
    uint32_t count;
    uint32_t next_block; /* of the sweep */
    tk_table marks;      /* a byte for each block */
} tk_nursery;

/* Takes a zeroed or empty nursery. */
void tk_nursery_reset(tk_nursery *nursery);
bool tk_nursery_reserve(tk_nursery *nursery, tk_slot slots);
void tk_nursery_free(tk_nursery *nursery);

static inline bool *tk_nursery_mark(const tk_nursery *nursery, tk_slot slot) {
    return tk_table_at_scaled(&nursery->marks, slot * TK_SLOT_SIZE, TK_NURSERY_SCALE);
}

/* tk_nursery_add, for a node that is not due before `earliest`. */
static inline void tk_nursery_join(tk_nursery *nursery, tk_slot slot, tk_node *node) {
    node->place = TK_PLACE_NURSERY;
    nursery->count++;
    bool *mark = tk_nursery_mark(nursery, slot);
    if (TK_UNLIKELY(!*mark)) /* a store here would hold up the next lock */
        *mark = true;
}

/* True if it is the earliest. */
static inline bool tk_nursery_add(tk_nursery *nursery, tk_slot slot, tk_node *node) {
    tk_nursery_join(nursery, slot, node);
    if (TK_LIKELY(node->due >= nursery->earliest))
        return false;
    nursery->earliest = node->due;
    return true;
}

static inline void tk_nursery_remove(tk_nursery *nursery) {
    nursery->count--;
}

/* No later than any of its nodes. */
static inline takt_ns tk_nursery_horizon(const tk_nursery *nursery) {
    return nursery->earliest < nursery->sweeping ? nursery->earliest : nursery->sweeping;
}

/* One bounded step of a sweep over the slots up to `used`. Takes out at most `most` nodes, which is
 * at least a block, and gives their slots. */
uint32_t tk_nursery_sweep(tk_nursery *nursery, const tk_table *table, tk_slot used, tk_slot *slots,
                          uint32_t most);

#endif
