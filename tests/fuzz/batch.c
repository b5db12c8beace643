// What a batch finds on the disk. The input is a record of -r, and its lines are the names of
// files.
#include "common/batch/pairing.h"
#include "common/batch/record.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_NAMES = 64 };

// Whatever a record holds, an entry that is added to it comes back.
static void try_record(const uint8_t *data, size_t size) {
    static const RecordEntry entry = {1, {2, 3, 4}, {5, 6, UINT64_MAX}};
    char folder[] = "/tmp/cv-fuzz-XXXXXX/", path[sizeof folder + sizeof ".cv-tools"];
    char *slash = strrchr(folder, '/');
    *slash = '\0';
    CHECK(mkdtemp(folder), "cannot make %s", folder);
    *slash = '/';
    (void)snprintf(path, sizeof path, "%s.cv-tools", folder);
    FILE *file = fopen(path, "w");
    CHECK(file && fwrite(data, 1, size, file) == size && fclose(file) == 0, "cannot write %s",
          path);

    Record record;
    Error error;
    CHECK(record_open(&record, folder, true, &error), "%s", error.text);
    record_add(&record, &entry);
    record_close(&record);
    CHECK(record_open(&record, folder, true, &error), "%s", error.text);
    const uint64_t *found = hash_map_find(&record.entries, entry.name);
    CHECK(found && memcmp(found, &entry.inputs, 2 * sizeof(Fingerprint)) == 0, "the entry is lost");
    record_close(&record);
    CHECK(unlink(path) == 0 && rmdir(folder) == 0, "cannot remove %s", folder);
}

static void try_names(char *const *names, size_t count) {
    bool strays[MOST_NAMES] = {0};
    pairing_check_folders(names, names, count, strays);
    CHECK(!memchr(strays, true, sizeof strays), "a folder slips against itself");
    pairing_check_folders(names, names + count / 2, count / 2, strays);
    pairing_check_two_by_two(names, count, strays);
    (void)pairing_counts_from_zero(names, count);
    const size_t swap = pairing_find_decimal_swap(names, count);
    CHECK(swap == count || strchr(names[swap], '.'), "%s is taken for a decimal", names[swap]);
}

void fuzz_batch(const uint8_t *data, size_t size) {
    try_record(data, size);
    char *const text = memcpy(check_allocate(size + 1, 1), data, size), *rest = text;
    char *names[MOST_NAMES];
    size_t count = 0;
    while (rest && count < MOST_NAMES)
        names[count++] = strsep(&rest, "\n");
    try_names(names, count);
    free(text);
}
