/* Nodes in exact order, for the little that is due now or next.
 *
 * They mostly come in streams that are each in order already. A sorted bucket of the wheel stays in
 * its array, the tray, and two lanes take the likes of work for now, all at constant cost. A binary
 * heap takes whatever fits none. */
#ifndef TK_QUEUE_READY_H
#define TK_QUEUE_READY_H

#include "queue/node.h"

/* The node this far along the tray is fetched ahead of its turn. */
#define TK_TRAY_AHEAD 8

typedef struct tk_ready {
    tk_list lanes[TK_PLACE_NURSERY - TK_PLACE_LANE];
    tk_slot *tray; /* what is left of it, up to a 0. NULL, never empty */
    uint32_t heap_count;
    tk_table heap; /* of tk_slot */
} tk_ready;

/* After this, adding cannot fail while at most `nodes` are filed. */
bool tk_ready_reserve(tk_ready *ready, uint32_t nodes);
void tk_ready_free(tk_ready *ready);

void tk_ready_add(tk_ready *ready, const tk_table *slots, tk_slot slot);
/* For a node that would hold up a lane, as much that comes after it will be due before it. */
void tk_ready_add_later(tk_ready *ready, const tk_table *slots, tk_slot slot);

/* Moves what is left in the tray elsewhere. Its array is then the caller's again. */
void tk_ready_empty_tray(tk_ready *ready, const tk_table *slots);

/* Takes a short array for the empty tray: nodes in order whose place is TK_PLACE_TRAY, and a 0.
 * The TK_TRAY_AHEAD entries from that 0 on are read too, and must each be 0 or some slot. */
static inline void tk_ready_set_tray(tk_ready *ready, tk_slot *sorted) {
    ready->tray = *sorted ? sorted : NULL;
}

void tk_ready_remove_from_heap(tk_ready *ready, const tk_table *slots, const tk_node *node);

static inline void tk_ready_remove(tk_ready *ready, const tk_table *slots, const tk_node *node) {
    /* Paid once for the whole tray, where a search for each node would be quadratic. */
    if (TK_UNLIKELY(node->place == TK_PLACE_TRAY))
        tk_ready_empty_tray(ready, slots);
    if (node->place == TK_PLACE_HEAP)
        tk_ready_remove_from_heap(ready, slots, node);
    else
        tk_list_remove(&ready->lanes[node->place - TK_PLACE_LANE], slots, node);
}

/* For a node in the ready order. */
static inline bool tk_ready_is_in_lane(const tk_node *node) {
    return node->place >= TK_PLACE_LANE;
}

/* Removes the first node, and starts to fetch those behind it. Returns the next of them, or 0. */
static inline tk_slot tk_ready_take_first(tk_ready *ready, const tk_table *slots, tk_node *node) {
    unsigned place = node->place;
    node->place = TK_PLACE_NONE;
    if (place == TK_PLACE_TRAY) {
        tk_slot slot = ready->tray[1];
        tk_prefetch_to_write(tk_node_at(slots, ready->tray[TK_TRAY_AHEAD]));
        tk_ready_set_tray(ready, ready->tray + 1);
        return slot;
    }
    if (TK_UNLIKELY(place == TK_PLACE_HEAP)) {
        tk_ready_remove_from_heap(ready, slots, node);
        return 0;
    }
    tk_list *lane = &ready->lanes[place - TK_PLACE_LANE];
    tk_slot slot = lane->first = node->next;
    if (TK_UNLIKELY(!slot))
        return lane->last = 0;
    tk_node *next = tk_node_at(slots, slot);
    next->prev = 0;
    tk_prefetch_along(slots, next->next, (uintptr_t)next - (uintptr_t)node);
    return slot;
}

tk_slot tk_ready_first_of_several(const tk_ready *ready, const tk_table *slots);

static inline tk_slot tk_ready_first(const tk_ready *ready, const tk_table *slots) {
    tk_slot laned = ready->lanes[0].first;
    if ((ready->lanes[1].first | ready->heap_count) || (laned && ready->tray))
        return tk_ready_first_of_several(ready, slots);
    return ready->tray ? *ready->tray : laned;
}

#endif
