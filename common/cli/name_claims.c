#include "common/cli/name_claims.h"

#include "common/base/memory.h"
#include "common/base/path.h"
#include "common/cli/output_file.h"

#include <stdlib.h>
#include <string.h>

// With 62 bits of hash, a million names clash by chance once in ten million runs.
enum { OWNER_MASK = 3, LEAST_CAPACITY = 64 };

_Static_assert((int)PIPELINE_MAX_DESTINATIONS <= (int)OWNER_MASK,
               "a mark holds its destination, plus one");

// What follows a template's last field, and its last slash.
static const char *fixed_ending(const char *pattern) {
    const char *name = path_file_name(pattern), *field = strrchr(name, '%');
    if (!field)
        return name;
    field += 1 + strspn(field + 1, "0123456789");
    return *field ? field + 1 : field;
}

static bool may_meet(const Outlet *first, const Outlet *second) {
    if (first->kind.by_axis && second->kind.by_axis)
        return false;
    const char *a = fixed_ending(first->pattern), *b = fixed_ending(second->pattern);
    const size_t a_length = strlen(a), b_length = strlen(b);
    return a_length < b_length ? strcmp(a, b + b_length - a_length) == 0
                               : strcmp(a + a_length - b_length, b) == 0;
}

// Names that differ by their number alone need no record, so an endless pipe takes no memory.
static bool needs_record(const NameClaims *claims, size_t destination) {
    const Outlet *outlet = &claims->outlets[destination];
    const TemplateKind kind = outlet->kind;
    bool needs = !kind.by_index || kind.by_stem || kind.by_folder || kind.by_partner;
    for (size_t i = 0; i < claims->pipeline->destination_count; i++)
        needs |= i != destination && may_meet(outlet, &claims->outlets[i]);
    return needs && !outlet->is_stream;
}

// Links are followed in a template's folders, once for each, and all the way in a fixed name.
static uint64_t hash_name(NameClaims *claims, size_t destination, const char *name) {
    char folder[PATH_MAX], resolved[2 * PATH_MAX];
    if (claims->outlets[destination].is_fixed) {
        output_resolve(name, resolved);
        return naming_hash(NAMING_HASH_START, resolved);
    }
    path_folder(name, folder);
    if (strcmp(folder, claims->folders[destination].given) != 0) {
        memcpy(claims->folders[destination].given, folder, strlen(folder) + 1);
        output_resolve(folder, resolved);
        claims->folders[destination].hash =
            naming_hash(naming_hash(NAMING_HASH_START, resolved), "/");
    }
    return naming_hash(claims->folders[destination].hash, path_file_name(name));
}

static uint64_t *find_slot(uint64_t *marks, size_t capacity, uint64_t mark) {
    size_t at = (size_t)((mark >> 2) % (capacity - 1));
    while (marks[at] != 0 && (marks[at] | OWNER_MASK) != (mark | OWNER_MASK))
        at = (at + 1) % capacity;
    return &marks[at];
}

static bool make_room(NameClaims *claims, Error *error) {
    if (4 * claims->count < 3 * claims->capacity)
        return true;
    const size_t capacity = claims->capacity > 0 ? 2 * claims->capacity : LEAST_CAPACITY;
    uint64_t *marks = memory_allocate(capacity, sizeof *marks, error);
    if (!marks)
        return false;
    for (size_t i = 0; i < claims->capacity; i++)
        if (claims->marks[i] != 0)
            *find_slot(marks, capacity, claims->marks[i]) = claims->marks[i];
    free(claims->marks);
    claims->marks = marks;
    claims->capacity = capacity;
    return true;
}

// What else, beside %d, would tell the results apart.
static const char *other_field(const Pipeline *pipeline, TemplateKind kind) {
    if (!kind.by_stem)
        return " or %s";
    return pipeline->grouping == GROUP_LISTED && !kind.by_partner ? " or %S" : "";
}

int name_claims_add(NameClaims *claims, size_t destination, const char *name, Error *error) {
    if (!needs_record(claims, destination))
        return EXIT_SUCCESS;
    if (!make_room(claims, error))
        return EXIT_FAILURE;
    const uint64_t mark =
        (hash_name(claims, destination, name) & ~(uint64_t)OWNER_MASK) | (destination + 1);
    uint64_t *slot = find_slot(claims->marks, claims->capacity, mark);
    if (*slot == 0) {
        *slot = mark;
        claims->count++;
        return EXIT_SUCCESS;
    }
    const Outlet *outlet = &claims->outlets[destination];
    if (*slot == mark)
        error_format(error, "two results would get this name; put %%d%s in the output's name",
                     other_field(claims->pipeline, outlet->kind));
    else
        error_format(error, "two outputs, %s and %s, would get this name",
                     claims->outlets[(*slot & OWNER_MASK) - 1].pattern, outlet->pattern);
    return EXIT_USAGE;
}

void name_claims_free(NameClaims *claims) {
    free(claims->marks);
    claims->marks = NULL;
    claims->capacity = claims->count = 0;
}
