// Output names from a template: %d or %05d number; %s stem, %f file name and %p folder name of the
// first input, and in capitals of the second; %a axis; %k shard; %%.
#pragma once

#include "common/base/buffer.h"

typedef struct {
    bool by_index; // no two items share a name
    bool by_stem;  // %s or %f
    bool by_folder, by_partner, by_axis, by_shard;
} TemplateFields;

typedef struct {
    size_t number;
    const char *input_path, *partner_path;
    char axis;
    size_t shard, shard_count;
} NameParts;

bool template_inspect(const char *pattern, TemplateFields *fields, Error *error) MUST_CHECK;

// Replaces the text of `name`. What comes from a path is never expanded again.
bool template_expand(const char *pattern, const NameParts *parts, Buffer *name,
                     Error *error) MUST_CHECK;

// Replaces the text of `folder` with the folders above the template's first field, up to and with
// their last slash.
bool template_fixed_folder(const char *pattern, Buffer *folder, Error *error) MUST_CHECK;

// Whether all items of a run get the same name.
static inline bool template_is_fixed(TemplateFields fields) {
    return !fields.by_index && !fields.by_stem && !fields.by_folder && !fields.by_partner;
}
