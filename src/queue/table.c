#include "queue/table.h"

#include "os/memory.h"

bool tk_table_reserve(tk_table *table, uint32_t size) {
    while (table->size < size) {
        uint32_t more = table->size + TK_TABLE_FIRST;
        char *segment = tk_map(more);
        if (!segment)
            return false;
        table->origins[__builtin_ctz(more) - TK_TABLE_FIRST_BITS] =
            (uintptr_t)segment - table->size;
        table->size += more;
    }
    return true;
}

void tk_table_free(tk_table *table) {
    for (uint32_t offset = 0; offset < table->size; offset += offset + TK_TABLE_FIRST)
        tk_unmap(tk_table_at(table, offset), offset + TK_TABLE_FIRST);
}
