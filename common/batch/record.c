#include "common/batch/record.h"

#include "common/base/output_file.h"
#include "common/cli/report.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

enum {
    WORDS = sizeof(RecordEntry) / sizeof(uint64_t),
    DIGITS = 16,
    LINE_LENGTH = 1 + WORDS * (1 + DIGITS), // the version, and each word in hex after a space
    SPARE_LINES = 1000,                     // outdated ones that are not worth a rewrite
    CHUNK_BYTES = 1 << 16,
};

static const char VERSION = '1';

static uint64_t hash_time(uint64_t hash, struct timespec time) {
    return hash_number(hash_number(hash, (uint64_t)time.tv_sec), (uint64_t)time.tv_nsec);
}

static struct timespec now(void) {
    struct timespec time = {0};
    clock_gettime(CLOCK_REALTIME, &time);
    return time;
}

// The device is left out, as it differs between the nodes that share a file system.
Fingerprint fingerprint_of_status(const struct stat *status) {
    return (Fingerprint){.metadata = hash_time((uint64_t)status->st_size, status->st_mtim),
                         .identity = hash_time(status->st_ino, status->st_ctim)};
}

// A file that changes again within one tick of its file system's clock keeps its times.
static bool may_change_unseen(struct timespec changed) {
    const struct timespec time = now();
    const double tick = changed.tv_nsec == 0 ? 2 : 0.01;
    const double age =
        (double)(time.tv_sec - changed.tv_sec) + 1e-9 * (double)(time.tv_nsec - changed.tv_nsec);
    return age < tick && age > -tick;
}

Fingerprint fingerprint_of_input(const char *path) {
    struct stat status;
    const bool is_file = !path_is_dash(path) && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    Fingerprint fingerprint = is_file ? fingerprint_of_status(&status) : (Fingerprint){0};
    if (!is_file || may_change_unseen(status.st_ctim))
        fingerprint.identity = hash_time(0, now());
    return fingerprint;
}

uint64_t fingerprint_add_bytes(uint64_t content, const void *bytes, size_t count) {
    return count > 0 ? crc32_z(content, bytes, count) : content;
}

bool fingerprint_read_content(const char *path, uint64_t *content) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    uint8_t chunk[CHUNK_BYTES];
    ssize_t count = -1;
    *content = 0;
    while (descriptor >= 0 && (count = read(descriptor, chunk, sizeof chunk)) > 0)
        *content = fingerprint_add_bytes(*content, chunk, (size_t)count);
    if (descriptor >= 0)
        (void)close(descriptor);
    return count == 0;
}

uint64_t fingerprint_hash_file(uint64_t hash, const char *path) {
    Fingerprint file = fingerprint_of_input(path);
    if (file.metadata == 0 || !fingerprint_read_content(path, &file.content))
        return hash_time(hash, now());
    return hash_number(hash_number(hash, file.metadata), file.content);
}

void fingerprint_add(Fingerprint *whole, Fingerprint part) {
    whole->metadata = hash_number(whole->metadata, part.metadata);
    whole->identity = hash_number(whole->identity, part.identity);
    whole->content = hash_number(whole->content, part.content);
}

Freshness fingerprint_compare(Fingerprint present, Fingerprint recorded, bool has_content) {
    if (present.metadata != recorded.metadata)
        return FRESHNESS_STALE;
    if (has_content)
        return present.content == recorded.content ? FRESHNESS_CURRENT : FRESHNESS_STALE;
    return present.identity == recorded.identity ? FRESHNESS_CURRENT : FRESHNESS_UNSURE;
}

static const char *path_of(const Record *record) {
    return (const char *)record->path.data;
}

static bool parse_line(const char *line, uint64_t words[WORDS]) {
    char *end = NULL;
    if (*line++ != VERSION)
        return false;
    for (size_t i = 0; i < WORDS; i++, line = end) {
        words[i] = strtoull(line, &end, 16);
        if (end != line + 1 + DIGITS)
            return false;
    }
    return true;
}

// The line break comes first, so that what a killed writer left cannot spoil the next line.
static bool write_line(int descriptor, const uint64_t words[WORDS], Error *error) {
    char line[LINE_LENGTH + 2] = {'\n', VERSION};
    for (size_t i = 0; i < WORDS; i++)
        (void)snprintf(line + 2 + i * (1 + DIGITS), DIGITS + 2, " %016" PRIx64, words[i]);
    return output_write(descriptor, line, LINE_LENGTH + 1, error);
}

// A record that cannot be read vouches for nothing.
static bool load(Record *record, size_t *lines, Error *error) {
    FILE *file = path_is_regular_file(path_of(record)) ? fopen(path_of(record), "re") : NULL;
    char line[2 * LINE_LENGTH];
    bool ok = true;
    for (*lines = 0; ok && file && fgets(line, sizeof line, file); ++*lines) {
        uint64_t words[WORDS];
        if (!parse_line(line, words))
            continue;
        uint64_t *value = hash_map_insert(&record->entries, words[0], error);
        if ((ok = value != NULL))
            memcpy(value, words + 1, sizeof words - sizeof *words);
    }
    if (file)
        (void)fclose(file);
    return ok;
}

// Another process may have replaced the file before the lock was ours. Where a file system has no
// locks, shards can lose each other's entries.
static bool lock(Record *record, Error *error) {
    const int flags = O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    for (struct stat held, named;; record->descriptor = 0) {
        if (record->descriptor <= 0 &&
            (record->descriptor = open(path_of(record), flags, 0666)) < 0)
            return error_of_system(error, "cannot write");
        (void)flock(record->descriptor, LOCK_EX);
        if (fstat(record->descriptor, &held) != 0 ||
            (stat(path_of(record), &named) == 0 && held.st_ino == named.st_ino))
            return true;
        (void)close(record->descriptor);
    }
}

// It only saves room and time, so it may fail.
static void compact(Record *record) {
    OutputFile file = {0};
    Error error;
    size_t lines = 0;
    bool ok = lock(record, &error) && load(record, &lines, &error) &&
              output_file_open(&file, path_of(record), &error);
    for (size_t i = 0; ok && i < record->entries.capacity; i++) {
        const uint64_t *words = hash_map_slot(&record->entries, i);
        ok = !words || write_line(file.descriptor, words, &error);
    }
    if (!ok || !output_file_commit(&file, &error))
        output_file_discard(&file);
    (void)flock(record->descriptor, LOCK_UN);
}

bool record_open(Record *record, const char *folder, bool may_write, Error *error) {
    size_t lines = 0;
    *record = (Record){.folder_length = strlen(folder), .entries.words = WORDS - 1};
    if (!buffer_printf(&record->path, error, "%s.cv-tools", folder) || !load(record, &lines, error))
        return false;
    if (may_write && lines > 2 * record->entries.count + SPARE_LINES)
        compact(record);
    return true;
}

void record_close(Record *record) {
    if (record->descriptor > 0)
        (void)close(record->descriptor);
    hash_map_free(&record->entries);
    buffer_free(&record->path);
    *record = (Record){0};
}

uint64_t record_hash_name(const Record *record, const char *name) {
    return hash_text(0, name + record->folder_length);
}

Freshness record_find(const Record *record, const char *name, bool reads_content,
                      RecordEntry *entry) {
    entry->name = record_hash_name(record, name);
    const uint64_t *value = hash_map_find(&record->entries, entry->name);
    struct stat status;
    if (!value || stat(name, &status) != 0)
        return FRESHNESS_STALE;
    const Fingerprint recorded = {value[3], value[4], value[5]};
    entry->inputs = (Fingerprint){value[0], value[1], value[2]};
    entry->output = fingerprint_of_status(&status);
    entry->output.content = recorded.content;
    const Freshness freshness = fingerprint_compare(entry->output, recorded, false);
    if (freshness != FRESHNESS_UNSURE || !reads_content)
        return freshness;
    return fingerprint_read_content(name, &entry->output.content)
               ? fingerprint_compare(entry->output, recorded, true)
               : FRESHNESS_STALE;
}

void record_add(Record *record, const RecordEntry *entry) {
    uint64_t words[WORDS];
    Error error;
    if (record->unwritable)
        return;
    memcpy(words, entry, sizeof words);
    record->unwritable = !lock(record, &error) || !write_line(record->descriptor, words, &error);
    (void)flock(record->descriptor, LOCK_UN);
    if (record->unwritable)
        report_warning("%s: %s; the next -r will make these outputs again", path_of(record),
                       error.text);
}
