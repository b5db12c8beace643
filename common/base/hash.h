// 64-bit hashes, and a map from them to a few words. Two of a million hashes are equal by chance
// once in 40 million times.
#pragma once

#include "common/base/error.h"

// Both continue `hash`, which starts as 0. The order of what is added counts.
uint64_t hash_number(uint64_t hash, uint64_t number);
uint64_t hash_text(uint64_t hash, const char *text);

// Set `words`, and zero the rest.
typedef struct {
    size_t words; // of each value
    size_t count, capacity;
    uint64_t *slots; // each a key, or 0 where it is free, and then its value
} HashMap;

// The value of a hash, or NULL.
uint64_t *hash_map_find(const HashMap *map, uint64_t key);

// Likewise, but a missing value is added as zeros. Earlier pointers into the map go stale.
uint64_t *hash_map_insert(HashMap *map, uint64_t key, Error *error) MUST_CHECK;

// The key and value in a slot below `capacity`, or NULL for a free one.
uint64_t *hash_map_slot(const HashMap *map, size_t index);

// The map can be used again.
void hash_map_free(HashMap *map);
