#include "queue/table.h"

#include "os/memory.h"

bool tk_table_reserve_scaled(tk_table *table, uint32_t size, uint32_t scale) {
    while (table->size < size) {
        uint32_t more = table->size + TK_TABLE_FIRST;
        char *segment = tk_map(more / scale);
        if (!segment)
            return false;
        table->origins[__builtin_ctz(more) - TK_TABLE_FIRST_BITS] =
            (uintptr_t)segment - table->size / scale;
        table->size += more;
    }
    return true;
}

void tk_table_free_scaled(tk_table *table, uint32_t scale) {
    for (uint32_t offset = 0; offset < table->size; offset += offset + TK_TABLE_FIRST)
        tk_unmap(tk_table_at_scaled(table, offset, scale), (offset + TK_TABLE_FIRST) / scale);
}
