#include "sync/owner.h"

uint64_t tk_owner_draw_serial(void) {
    static _Atomic uint64_t drawn;
    uint64_t serial = atomic_fetch_add_explicit(&drawn, 1, memory_order_relaxed) + 1;
    tk_self()->serial = serial;
    return serial;
}
