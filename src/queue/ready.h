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
void tk_ready_remove(tk_ready *ready, const tk_table *slots, const tk_node *node);
tk_slot tk_ready_first(const tk_ready *ready, const tk_table *slots);

#endif
