/* A merge sort. qsort calls through a pointer, mispredicts half its branches, and may allocate. */
#include "queue/sort.h"

static bool sort_before(const tk_key *a, const tk_key *b) {
    return a->offset < b->offset + (a->sequence < b->sequence);
}

static void sort_merge(const tk_key *a, const tk_key *b, const tk_key *end, tk_key *out) {
    const tk_key *middle = b;
    while (a < middle && b < end) {
        bool second = sort_before(b, a);
        *out++ = *(second ? b : a);
        a += !second;
        b += second;
    }
    while (a < middle)
        *out++ = *a++;
    while (b < end)
        *out++ = *b++;
}

const tk_key *tk_sort(tk_key *keys, tk_key *spare, uint32_t count) {
    uint32_t sorted = 1;
    while (sorted < count && sort_before(&keys[sorted - 1], &keys[sorted]))
        sorted++;
    for (uint32_t width = 1; sorted < count && width < count; width *= 2) {
        for (uint32_t from = 0; from < count; from += 2 * width) {
            uint32_t middle = from + width < count ? from + width : count;
            uint32_t end = middle + width < count ? middle + width : count;
            sort_merge(keys + from, keys + middle, keys + end, spare + from);
        }
        tk_key *merged = spare;
        spare = keys;
        keys = merged;
    }
    return keys;
}
