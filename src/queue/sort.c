/* A radix sort by offset, and a merge sort for few keys or for ties that are out of order. qsort
 * calls through a pointer, mispredicts half its branches, and may allocate. */
#include "queue/sort.h"

#define SORT_RADIX_FROM TK_TUNED(24, 3)
#define SORT_DIGITS     512 /* an offset has two */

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

static bool sort_is_done(const tk_key *keys, uint32_t count) {
    for (uint32_t i = 1; i < count; i++)
        if (sort_before(&keys[i], &keys[i - 1]))
            return false;
    return true;
}

/* Stable, so that ties which came in order stay so. */
static void sort_by_offset(tk_key *keys, tk_key *spare, uint32_t count) {
    uint16_t low[SORT_DIGITS] = {0};
    uint16_t high[SORT_DIGITS] = {0};
    for (uint32_t i = 0; i < count; i++) {
        low[keys[i].offset % SORT_DIGITS]++;
        high[keys[i].offset / SORT_DIGITS]++;
    }
    uint32_t lows = 0;
    uint32_t highs = 0;
    for (unsigned digit = 0; digit < SORT_DIGITS; digit++) {
        low[digit] = (uint16_t)(lows += low[digit]);
        high[digit] = (uint16_t)(highs += high[digit]);
    }
    for (uint32_t i = count; i-- > 0;)
        spare[--low[keys[i].offset % SORT_DIGITS]] = keys[i];
    for (uint32_t i = count; i-- > 0;)
        keys[--high[spare[i].offset / SORT_DIGITS]] = spare[i];
}

const tk_key *tk_sort(tk_key *keys, tk_key *spare, uint32_t count) {
    if (count >= SORT_RADIX_FROM && !sort_is_done(keys, count))
        sort_by_offset(keys, spare, count);
    if (sort_is_done(keys, count))
        return keys;
    for (uint32_t width = 1; width < count; width *= 2) {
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
