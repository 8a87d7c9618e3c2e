#include "queue/nursery.h"

#define NURSERY_MARKS_A_STEP TK_TUNED(1024, 3)

void tk_nursery_reset(tk_nursery *nursery) {
    nursery->earliest = nursery->sweeping = TAKT_FOREVER;
}

bool tk_nursery_reserve(tk_nursery *nursery, tk_slot slots) {
    return tk_table_reserve_scaled(&nursery->marks, slots * TK_SLOT_SIZE, TK_NURSERY_SCALE);
}

void tk_nursery_free(tk_nursery *nursery) {
    tk_table_free_scaled(&nursery->marks, TK_NURSERY_SCALE);
}

uint32_t tk_nursery_sweep(tk_nursery *nursery, const tk_table *table, tk_slot used, tk_slot *slots,
                          uint32_t most) {
    if (nursery->sweeping == TAKT_FOREVER) {
        nursery->sweeping = nursery->earliest;
        nursery->earliest = TAKT_FOREVER;
        nursery->next_block = 0;
    }
    uint32_t count = 0;
    uint32_t seen = 0;
    for (unsigned i = 0; i < NURSERY_MARKS_A_STEP && seen + TK_NURSERY_BLOCK <= most; i++) {
        tk_slot first = nursery->next_block * TK_NURSERY_BLOCK;
        if (first > used) {
            nursery->sweeping = TAKT_FOREVER;
            break;
        }
        nursery->next_block++;
        bool *mark = tk_nursery_mark(nursery, first);
        if (!*mark)
            continue;
        *mark = false;
        seen += TK_NURSERY_BLOCK;
        for (tk_slot slot = first; slot < first + TK_NURSERY_BLOCK; slot++)
            if (tk_node_at(table, slot)->place == TK_PLACE_NURSERY)
                slots[count++] = slot;
    }
    nursery->count -= count;
    return count;
}
