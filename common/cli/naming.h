// Output names from a template: %d or %05d number; %s stem, %f file name and %p folder name of the
// first input, and in capitals of the second; %a axis; %k shard; %%.
#pragma once

#include "common/base/buffer.h"

typedef struct {
    bool by_index; // no two items share a name
    bool by_stem;  // %s or %f
    bool by_folder, by_partner, by_axis;
} TemplateKind;

typedef struct {
    size_t number;
    const char *input_path, *partner_path;
    char axis;
    size_t shard, shard_count;
} NameParts;

bool naming_inspect(const char *pattern, TemplateKind *kind, Error *error) MUST_CHECK;

// Replaces the text of `name`. What comes from a path is never expanded again.
bool naming_expand(const char *pattern, const NameParts *parts, Buffer *name,
                   Error *error) MUST_CHECK;

// FNV-1a, continued over `text`.
#define NAMING_HASH_START UINT64_C(0xcbf29ce484222325)
uint64_t naming_hash(uint64_t hash, const char *text);
