#include "common/io/tiff_pages.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FLAG_REDUCED = 1, FLAG_MASK = 4, OLD_TYPE_REDUCED = 2, MOST_SUBDIRECTORIES = 64 };

// Lists the strips or tiles of a directory, and checks that the file holds them.
static bool find_blocks(TiffFile *file, const TiffDirectory *directory, TiffBlocks *blocks,
                        Error *error) {
    const bool tiled = tiff_is_tiled(directory);
    if (!tiff_read_numbers(file, tiff_find(directory, tiled ? TAG_TILE_OFFSETS : TAG_STRIP_OFFSETS),
                           &blocks->offsets, error) ||
        !tiff_read_numbers(file, tiff_find(directory, tiled ? TAG_TILE_SIZES : TAG_STRIP_SIZES),
                           &blocks->sizes, error))
        return false;
    if (blocks->offsets.size == 0 || blocks->offsets.size != blocks->sizes.size)
        return error_set(error, "damaged TIFF: a page does not say where its samples are");
    blocks->start = UINT64_MAX;
    blocks->end = blocks->total = 0;
    for (size_t i = 0; i < tiff_number_count(&blocks->offsets); i++) {
        const uint64_t offset = tiff_number_at(&blocks->offsets, i),
                       size = tiff_number_at(&blocks->sizes, i);
        if (offset == 0 || size == 0)
            return error_set(error, "incomplete TIFF: %s %zu was never written",
                             tiled ? "tile" : "strip", i);
        if (!tiff_file_claim(file, offset, size, error))
            return false;
        blocks->start = offset < blocks->start ? offset : blocks->start;
        blocks->end = offset + size > blocks->end ? offset + size : blocks->end;
        blocks->total += size;
    }
    return true;
}

// The levels of a pyramid are no frames, but their samples must not be taken for the next file.
static bool claim_subdirectories(TiffPages *pages, Error *error) {
    Buffer offsets = {0};
    TiffDirectory level = {0};
    bool done = tiff_read_numbers(&pages->file, tiff_find(&pages->directory, TAG_SUBDIRECTORIES),
                                  &offsets, error);
    for (size_t i = 0; done && i < tiff_number_count(&offsets) && i < MOST_SUBDIRECTORIES; i++)
        done = tiff_number_at(&offsets, i) == 0 ||
               (tiff_read_directory(&pages->file, tiff_number_at(&offsets, i), &level, error) &&
                find_blocks(&pages->file, &level, &pages->blocks, error));
    buffer_free(&offsets);
    buffer_free(&level.fields);
    return done;
}

// Brent's search for a cycle. A chain that breaks has none, and fails once the break is reached.
static bool check_chain(TiffFile *file, uint64_t offset, Error *error) {
    TiffDirectory directory = {.next = offset};
    uint64_t landmark = 0;
    bool sound = true;
    for (uint64_t steps = 1; sound && directory.next != 0; steps++) {
        if ((steps & (steps - 1)) == 0)
            landmark = directory.next;
        errno = 0;
        if (!tiff_read_directory(file, directory.next, &directory, error)) {
            sound = errno != ENOMEM; // which is no break, and may hide a cycle
            break;
        }
        sound =
            directory.next != landmark || error_set(error, "damaged TIFF: its pages form a loop");
    }
    buffer_free(&directory.fields);
    return sound;
}

static bool enter_next_directory(TiffPages *pages, Error *error) {
    TiffDirectory *directory = &pages->directory;
    if (directory->next <= directory->offset && !pages->known_to_end) {
        if (!check_chain(&pages->file, directory->next, error))
            return false;
        pages->known_to_end = true;
    }
    return tiff_read_directory(&pages->file, directory->next, directory, error) &&
           claim_subdirectories(pages, error) &&
           find_blocks(&pages->file, directory, &pages->blocks, error);
}

static bool is_full_page(const TiffPages *pages) {
    const TiffFile *file = &pages->file;
    const TiffDirectory *directory = &pages->directory;
    return !(tiff_number(file, directory, TAG_SUBFILE_FLAGS, 0) & (FLAG_REDUCED | FLAG_MASK)) &&
           tiff_number(file, directory, TAG_OLD_SUBFILE_TYPE, 0) != OLD_TYPE_REDUCED;
}

// Leaves `frames` at 0 where no page is left.
static bool find_next_page(TiffPages *pages, Error *error) {
    pages->frames = pages->taken = 0;
    while (pages->frames == 0 && pages->directory.next != 0) {
        if (!enter_next_directory(pages, error))
            return false;
        pages->frames = is_full_page(pages);
    }
    return true;
}

// Of a description such as {"shape": [9, 480, 640], "truncated": true}, which tifffile writes.
static uint64_t frames_in_shape(const TiffPages *pages, const char *description) {
    const char *text = strstr(description, "\"shape\": [");
    if (!text || !strstr(description, "\"truncated\": true"))
        return 1;
    double frames = 1;
    for (char *end = strchr(text, '['); *end == '[' || *end == ',';)
        frames *= (double)strtoull(end + 1, &end, 10);
    static const TiffTag factors[] = {TAG_WIDTH, TAG_HEIGHT, TAG_SAMPLES_PER_PIXEL};
    for (size_t i = 0; i < COUNT_OF(factors); i++)
        frames /= fmax((double)tiff_number(&pages->file, &pages->directory, factors[i], 1), 1);
    return frames < UINT32_MAX ? (uint64_t)round(frames) : UINT32_MAX;
}

// ImageJ, MetaMorph and tifffile can follow the samples of a file's only directory with more
// frames.
static bool count_stacked_frames(TiffPages *pages, Error *error) {
    TiffFile *file = &pages->file;
    const TiffDirectory *directory = &pages->directory;
    const TiffBlocks *blocks = &pages->blocks;
    const char *description = tiff_read_text(file, tiff_find(directory, TAG_DESCRIPTION), error);
    if (!description)
        return false;
    const TiffField *planes = tiff_find(directory, TAG_METAMORPH_PLANES);
    const char *images = strstr(description, "ImageJ=") ? strstr(description, "\nimages=") : NULL;
    const uint64_t frames = planes   ? planes->count
                            : images ? strtoull(strchr(images, '=') + 1, NULL, 10)
                                     : frames_in_shape(pages, description);
    // A page that was split off a stack keeps the description, but has no room for another frame.
    const bool directory_follows =
        directory->offset >= blocks->start && directory->offset < blocks->end + blocks->total;
    if (frames > 1 && !directory_follows && !tiff_file_ends_at(file, blocks->end)) {
        if (tiff_number(file, directory, TAG_COMPRESSION, TIFF_UNCOMPRESSED) != TIFF_UNCOMPRESSED)
            return error_set(error, "a compressed TIFF stack with one directory is not read");
        pages->frames = frames;
    }
    return true;
}

bool tiff_pages_start(TiffPages *pages, Source *source, Error *error) {
    TiffDirectory *directory = &pages->directory;
    directory->offset = pages->taken = 0;
    pages->known_to_end = false;
    if (!tiff_file_start(&pages->file, source, &directory->next, error))
        return false;
    if (directory->next == 0)
        return error_set(error, "incomplete TIFF: it has no directory");
    if (!enter_next_directory(pages, error))
        return false;
    // A camera's raw file starts with a preview, and keeps the picture in a subdirectory.
    const bool alone = directory->next == 0;
    pages->frames = is_full_page(pages) || (alone && !tiff_find(directory, TAG_SUBDIRECTORIES));
    if (pages->frames > 0)
        return !alone || count_stacked_frames(pages, error);
    return find_next_page(pages, error) &&
           (pages->frames > 0 ||
            error_set(error, "the TIFF's pages are only previews, as in a camera's raw file"));
}

bool tiff_pages_has_more(TiffPages *pages) {
    if (pages->frames > 0 && pages->taken == pages->frames) {
        pages->failed = !find_next_page(pages, &pages->failure);
        if (!pages->failed && pages->frames == 0)
            tiff_file_leave(&pages->file);
    }
    return pages->failed || pages->frames > 0;
}

void tiff_pages_free(TiffPages *pages) {
    tiff_file_free(&pages->file);
    buffer_free(&pages->directory.fields);
    buffer_free(&pages->blocks.offsets);
    buffer_free(&pages->blocks.sizes);
}
