// A queue of structs whose first member is a Link. Each is in one queue at most.
#pragma once

#include <stddef.h>

typedef struct Link {
    struct Link *next;
} Link;

// A zeroed one is empty.
typedef struct {
    Link *first, *last;
} Queue;

static inline void queue_push_back(Queue *queue, Link *link) {
    link->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = link;
    queue->last = link;
}

static inline void queue_push_front(Queue *queue, Link *link) {
    link->next = queue->first;
    if (!queue->first)
        queue->last = link;
    queue->first = link;
}

// NULL where it is empty.
static inline void *queue_pop(Queue *queue) {
    Link *link = queue->first;
    if (link)
        queue->first = link->next;
    return link;
}
