#include "common/base/hash.h"

#include "common/base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_CAPACITY = 64 };

static const uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15; // its fraction, which is odd in 64 bits

// Each product carries low bits upwards, and each shift brings high ones down.
uint64_t hash_number(uint64_t hash, uint64_t number) {
    hash = (hash + 1) * GOLDEN_RATIO;
    hash = (hash ^ hash >> 32 ^ number) * GOLDEN_RATIO;
    hash = (hash ^ hash >> 29) * GOLDEN_RATIO;
    return hash ^ hash >> 32;
}

uint64_t hash_text(uint64_t hash, const char *text) {
    const size_t length = strlen(text);
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, text + at, length - at < sizeof word ? length - at : sizeof word);
        hash = hash_number(hash, word);
    }
    return hash_number(hash, length);
}

// Stored keys are odd, so that none is 0.
static uint64_t *find_slot(const HashMap *map, uint64_t key) {
    for (size_t at = (size_t)(key >> 1);; at++) {
        uint64_t *slot = map->slots + at % map->capacity * (1 + map->words);
        if (*slot == 0 || *slot == (key | 1))
            return slot;
    }
}

uint64_t *hash_map_find(const HashMap *map, uint64_t key) {
    uint64_t *slot = map->count > 0 ? find_slot(map, key) : NULL;
    return slot && *slot ? slot + 1 : NULL;
}

uint64_t *hash_map_slot(const HashMap *map, size_t index) {
    uint64_t *slot = map->slots + index * (1 + map->words);
    return *slot ? slot : NULL;
}

static bool grow(HashMap *map, Error *error) {
    const size_t slot_size = (1 + map->words) * sizeof *map->slots;
    HashMap larger = {map->words, map->count, map->capacity ? 2 * map->capacity : LEAST_CAPACITY,
                      NULL};
    larger.slots = memory_allocate(larger.capacity, slot_size, error);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        const uint64_t *slot = hash_map_slot(map, i);
        if (slot)
            memcpy(find_slot(&larger, *slot), slot, slot_size);
    }
    free(map->slots);
    map->slots = larger.slots;
    map->capacity = larger.capacity;
    return true;
}

uint64_t *hash_map_insert(HashMap *map, uint64_t key, Error *error) {
    if (4 * map->count >= 3 * map->capacity && !grow(map, error))
        return NULL;
    uint64_t *slot = find_slot(map, key);
    map->count += *slot == 0;
    *slot = key | 1;
    return slot + 1;
}

void hash_map_free(HashMap *map) {
    free(map->slots);
    *map = (HashMap){.words = map->words};
}
