#ifndef TK_QUEUE_SORT_H
#define TK_QUEUE_SORT_H

#include "queue/node.h"

/* A node of one tick, with what orders it. */
typedef struct tk_key {
    uint64_t sequence;
    uint32_t offset; /* of its due time within the tick: 18 bits */
    tk_slot slot;
} tk_key;

/* Sorts fewer than 65,536 keys by offset, then sequence. The result is in whichever of the two
 * arrays it returns. */
const tk_key *tk_sort(tk_key *keys, tk_key *spare, uint32_t count);

#endif
