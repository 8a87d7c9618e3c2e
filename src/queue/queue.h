/* Slots, and the order in which they fall due. Only taking a new slot can fail, and no call takes
 * time in proportion to the number of nodes. */
#ifndef TK_QUEUE_QUEUE_H
#define TK_QUEUE_QUEUE_H

#include "queue/nursery.h"
#include "queue/ready.h"
#include "queue/sort.h"
#include "queue/wheel.h"

/* A smaller queue has no use for the nursery, and keeps its look exact. */
#define TK_QUEUE_NURSERY_FROM TK_TUNED(512, 2)
/* Nor has a smaller one for the wheel, whose lines would be cold at each wake. */
#define TK_QUEUE_WHEEL_FROM TK_TUNED(16, 1)

typedef struct tk_queue {
    tk_slot free;      /* the list of freed slots */
    tk_slot last_turn; /* the last in it that was freed in turn, or 0 */
    tk_slot used;      /* the highest slot ever taken */
    tk_slot capacity;  /* slots below this have room reserved everywhere */
    tk_ready ready;
    tk_table slots;
    tk_nursery nursery;
    tk_wheel wheel; /* its horizon and chore_at cover the nursery too */
    tk_slot tray[TK_WHEEL_LARGE + TK_TRAY_AHEAD];
    /* Scratch, for one step of work. */
    tk_slot batch[TK_WHEEL_LARGE];
    tk_key keys[2][TK_WHEEL_LARGE];
} tk_queue;

/* Takes a zeroed queue. */
void tk_queue_init(tk_queue *queue, takt_ns now);
void tk_queue_free(tk_queue *queue);

static inline tk_node *tk_queue_node(const tk_queue *queue, tk_slot slot) {
    return tk_node_at(&queue->slots, slot);
}

/* TAKT_NO_MEMORY or TAKT_FULL, else the next tk_queue_take_slot has room. */
takt_status tk_queue_grow(tk_queue *queue);

static inline bool tk_queue_has_room(const tk_queue *queue) {
    return queue->free || queue->used + 1 < queue->capacity;
}

static inline tk_slot tk_queue_take_slot(tk_queue *queue) {
    tk_slot slot = queue->free;
    if (!slot)
        return ++queue->used;
    queue->free = tk_queue_node(queue, slot)->next;
    if (TK_UNLIKELY(slot == queue->last_turn))
        queue->last_turn = 0;
    if (TK_UNLIKELY(queue->free))
        tk_prefetch_along(&queue->slots, queue->free,
                          ((uintptr_t)queue->free - slot) * TK_SLOT_SIZE);
    return slot;
}

/* Slots that are freed `in_turn` are taken again first, and in that order. So a stream goes round
 * its own slots without shuffling them, and can be prefetched. Of the others the latest comes
 * first, while it is still in the cache. One whose generation would wrap is retired, so that no id
 * is ever issued twice. */
static inline void tk_queue_free_slot(tk_queue *queue, tk_slot slot, tk_node *node, bool in_turn) {
    node->bits = 0;
    if (TK_UNLIKELY(++node->generation == UINT32_MAX))
        return;
    tk_slot *link = TK_UNLIKELY(queue->last_turn) ? &tk_queue_node(queue, queue->last_turn)->next
                                                  : &queue->free;
    node->next = *link;
    *link = slot;
    if (in_turn)
        queue->last_turn = slot;
}

void tk_queue_cover_nursery(tk_queue *queue);

/* Files a node by its due time, which is before TAKT_FOREVER. One that is due by `now`, or long
 * after it, skips the wheel. The order is right whatever `now` is; -1 is for not known. False
 * if it is far off, and the queue needs no look that it did not need before. */
static TK_ALWAYS_INLINE bool tk_queue_add(tk_queue *queue, tk_slot slot, tk_node *node,
                                          takt_ns now) {
    if (now >= 0 && node->due - now >= TK_NURSERY_FAR && queue->used > TK_QUEUE_NURSERY_FROM) {
        if (!tk_nursery_add(&queue->nursery, slot, node))
            return false;
        tk_queue_cover_nursery(queue);
    } else if (node->due <= now || node->due < queue->wheel.cursor) {
        tk_ready_add(&queue->ready, &queue->slots, slot);
    } else if (TK_UNLIKELY(queue->used <= TK_QUEUE_WHEEL_FROM)) {
        tk_ready_add_later(&queue->ready, &queue->slots, slot);
    } else {
        tk_wheel_add(&queue->wheel, slot, node);
    }
    return true;
}

/* For a node that is due TK_NURSERY_FAR ahead or more: a freed slot is at hand, and tk_queue_add
 * would do no more than tk_nursery_join. The nursery of too small a queue has no earliest. */
static inline bool tk_queue_can_nurse(const tk_queue *queue, takt_ns due) {
    return TK_LIKELY(queue->free) && TK_LIKELY(due >= queue->nursery.earliest) &&
           TK_LIKELY(due != TAKT_FOREVER);
}

static inline void tk_queue_remove(tk_queue *queue, tk_node *node) {
    if (node->place == TK_PLACE_NURSERY)
        tk_nursery_remove(&queue->nursery);
    else if (node->place >= TK_PLACE_WHEEL)
        tk_wheel_remove(&queue->wheel, &queue->slots, node);
    else
        tk_ready_remove(&queue->ready, &queue->slots, node);
    node->place = TK_PLACE_NONE;
}

/* Putting off is a store: the node is filed again when its old bucket comes up. False, with no
 * effect, if the node must be removed and added instead. */
static inline bool tk_queue_put_off(tk_queue *queue, tk_node *node, takt_ns due) {
    if (node->place < TK_PLACE_NURSERY || due < node->due || due == TAKT_FOREVER)
        return false;
    if (node->place != TK_PLACE_NURSERY)
        tk_wheel_put_off(&queue->wheel, node);
    node->due = due;
    return true;
}

/* The first node, if it is due by `now` and no work on the wheel is needed to know it; else 0. */
static inline tk_slot tk_queue_first(const tk_queue *queue, takt_ns now) {
    tk_slot first = tk_ready_first(&queue->ready, &queue->slots);
    if (!first)
        return 0;
    takt_ns due = tk_queue_node(queue, first)->due;
    return due <= now && due < queue->wheel.horizon ? first : 0;
}

/* Does one bounded step of the work that the wheel needs by `now`. False if it needs none: then
 * tk_queue_first has the last word. */
bool tk_queue_work(tk_queue *queue, takt_ns now);

/* No later than the first due time, nor than the next need for work. */
static inline takt_ns tk_queue_look_at(const tk_queue *queue) {
    const tk_wheel *wheel = &queue->wheel;
    takt_ns at = wheel->horizon < wheel->chore_at ? wheel->horizon : wheel->chore_at;
    tk_slot first = tk_ready_first(&queue->ready, &queue->slots);
    return first && tk_queue_node(queue, first)->due < at ? tk_queue_node(queue, first)->due : at;
}

/* Makes tk_queue_look_at the exact first due time, where that takes little work, so that nobody
 * wakes for a node that has left or been put off. */
void tk_queue_refine(tk_queue *queue);

#endif
