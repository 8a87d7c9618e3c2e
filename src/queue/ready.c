#include "queue/ready.h"

static tk_slot *heap_at(const tk_ready *ready, uint32_t position) {
    return tk_table_at(&ready->heap, position * (uint32_t)sizeof(tk_slot));
}

static const tk_node *heap_node(const tk_ready *ready, const tk_table *slots, uint32_t position) {
    return tk_node_at(slots, *heap_at(ready, position));
}

static void heap_put(tk_ready *ready, const tk_table *slots, uint32_t position, tk_slot slot) {
    *heap_at(ready, position) = slot;
    tk_node_at(slots, slot)->position = position;
}

/* Moves the hole up or down to where `slot` belongs, and fills it. */
static void heap_fill(tk_ready *ready, const tk_table *slots, uint32_t hole, tk_slot slot) {
    const tk_node *node = tk_node_at(slots, slot);
    while (hole > 0 && tk_node_before(node, heap_node(ready, slots, (hole - 1) / 2))) {
        heap_put(ready, slots, hole, *heap_at(ready, (hole - 1) / 2));
        hole = (hole - 1) / 2;
    }
    for (uint32_t child = 2 * hole + 1; child < ready->heap_count; child = 2 * hole + 1) {
        if (child + 1 < ready->heap_count &&
            tk_node_before(heap_node(ready, slots, child + 1), heap_node(ready, slots, child)))
            child++;
        if (!tk_node_before(heap_node(ready, slots, child), node))
            break;
        heap_put(ready, slots, hole, *heap_at(ready, child));
        hole = child;
    }
    heap_put(ready, slots, hole, slot);
}

bool tk_ready_reserve(tk_ready *ready, uint32_t nodes) {
    return tk_table_reserve(&ready->heap, nodes * (uint32_t)sizeof(tk_slot));
}

void tk_ready_free(tk_ready *ready) {
    tk_table_free(&ready->heap);
}

void tk_ready_add_later(tk_ready *ready, const tk_table *slots, tk_slot slot) {
    tk_node_at(slots, slot)->place = TK_PLACE_HEAP;
    heap_fill(ready, slots, ready->heap_count++, slot);
}

void tk_ready_add(tk_ready *ready, const tk_table *slots, tk_slot slot) {
    tk_node *node = tk_node_at(slots, slot);
    for (unsigned i = 0; i < 2; i++) {
        tk_list *lane = &ready->lanes[i];
        if (!lane->last || !tk_node_before(node, tk_node_at(slots, lane->last))) {
            node->place = (uint16_t)(TK_PLACE_LANE + i);
            tk_list_append(lane, slots, slot);
            return;
        }
    }
    tk_ready_add_later(ready, slots, slot);
}

void tk_ready_empty_tray(tk_ready *ready, const tk_table *slots) {
    for (; ready->tray; tk_ready_set_tray(ready, ready->tray + 1))
        tk_ready_add(ready, slots, *ready->tray);
}

void tk_ready_remove_from_heap(tk_ready *ready, const tk_table *slots, const tk_node *node) {
    if (node->position != --ready->heap_count)
        heap_fill(ready, slots, node->position, *heap_at(ready, ready->heap_count));
}

static tk_slot ready_earlier(const tk_table *slots, tk_slot a, tk_slot b) {
    if (!a || !b)
        return a | b;
    return tk_node_before(tk_node_at(slots, b), tk_node_at(slots, a)) ? b : a;
}

tk_slot tk_ready_first_of_several(const tk_ready *ready, const tk_table *slots) {
    tk_slot first = ready_earlier(slots, ready->lanes[0].first, ready->lanes[1].first);
    if (ready->tray)
        first = ready_earlier(slots, first, *ready->tray);
    return ready->heap_count ? ready_earlier(slots, first, *heap_at(ready, 0)) : first;
}
