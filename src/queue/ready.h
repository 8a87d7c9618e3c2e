/* Nodes in exact order, for the little that is due now or next.
 *
 * They mostly come in two streams that are each in order already: work for now, and sorted buckets
 * of the wheel. Two lanes take those at constant cost. A binary heap takes whatever fits neither.
 */
#ifndef TK_QUEUE_READY_H
#define TK_QUEUE_READY_H

#include "queue/node.h"

typedef struct tk_ready {
    tk_list lanes[TK_PLACE_NURSERY - TK_PLACE_LANE];
    uint32_t heap_count;
    tk_table heap; /* of tk_slot */
} tk_ready;

/* After this, adding cannot fail while at most `nodes` are filed. */
bool tk_ready_reserve(tk_ready *ready, uint32_t nodes);
void tk_ready_free(tk_ready *ready);

void tk_ready_add(tk_ready *ready, const tk_table *slots, tk_slot slot);
/* The same for many, which is quickest if they are in order. */
void tk_ready_add_all(tk_ready *ready, const tk_table *slots, const tk_slot *added, uint32_t count);
/* For a node that would hold up a lane, as much that comes after it will be due before it. */
void tk_ready_add_later(tk_ready *ready, const tk_table *slots, tk_slot slot);

void tk_ready_remove_from_heap(tk_ready *ready, const tk_table *slots, const tk_node *node);

static inline void tk_ready_remove(tk_ready *ready, const tk_table *slots, const tk_node *node) {
    if (node->place != TK_PLACE_HEAP)
        tk_list_remove(&ready->lanes[node->place - TK_PLACE_LANE], slots, node);
    else
        tk_ready_remove_from_heap(ready, slots, node);
}

/* Removes the first node, and starts to fetch those behind it. Returns the next in its lane, or 0.
 */
static inline tk_slot tk_ready_take_first(tk_ready *ready, const tk_table *slots, tk_node *node) {
    unsigned place = node->place;
    node->place = TK_PLACE_NONE;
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
    if (ready->lanes[1].first | ready->heap_count)
        return tk_ready_first_of_several(ready, slots);
    return ready->lanes[0].first;
}

#endif
