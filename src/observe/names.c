#include "observe/names.h"

#include "os/memory.h"

#include <assert.h>
#include <string.h>

const char *tk_name_shown(const char *name, char buffer[TK_ESCAPE_SIZE]) {
    return name[0] == '\0' ? TK_NAME_NONE : tk_escape_invalid(name, buffer);
}

/* FNV-1a. */
static uint32_t names_hash(const char *text) {
    uint32_t hash = 2166136261U;
    for (; *text != '\0'; text++)
        hash = (hash ^ (unsigned char)*text) * 16777619U;
    return hash;
}

void *tk_names_find(const tk_names *names, const char *shown) {
    uint32_t hash = names_hash(shown);
    for (uint32_t at = hash;; at++) {
        /* Pairs with the release in tk_names_add. */
        tk_name *item =
            atomic_load_explicit(&names->slots[at % TK_NAME_SLOTS], memory_order_acquire);
        if (item == NULL || (item->hash == hash && strcmp(item->text, shown) == 0))
            return item;
    }
}

void *tk_names_add(tk_names *names, const char *shown, size_t size) {
    size_t count = tk_names_count(names);
    assert(count < TK_NAME_CAPACITY);
    size_t text_size = strlen(shown) + 1;
    tk_name *item = tk_alloc(size + text_size);
    if (item == NULL)
        return NULL;
    item->text = memcpy((char *)item + size, shown, text_size);
    item->hash = names_hash(shown);

    /* Listed before it can be found, so that a sum over the list misses nothing counted in it. */
    names->items[count] = item;
    atomic_store_explicit(&names->count, count + 1, memory_order_release);
    uint32_t at = item->hash;
    while (atomic_load_explicit(&names->slots[at % TK_NAME_SLOTS], memory_order_relaxed) != NULL)
        at++;
    atomic_store_explicit(&names->slots[at % TK_NAME_SLOTS], item, memory_order_release);
    return item;
}

void tk_names_free_items(tk_names *names) {
    for (size_t i = 0, count = tk_names_count(names); i < count; i++)
        tk_free(names->items[i]);
}
