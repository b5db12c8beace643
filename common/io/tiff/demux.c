// Walks the pages of a TIFF, past previews and masks. Each page's packet gets what libtiff read of
// its directory, and its strips or tiles, so that a stack costs the memory of a page and its pages
// decode side by side. A regular file is read in place; of a pipe, all that has passed is kept.
#include "common/base/memory.h"
#include "common/io/tiff/library.h"

#include <stdlib.h>
#include <string.h>

enum { SIGNATURE_BYTES = 4, MOST_LEVELS = 64, BEST_RATIO = 32768 };

// The strips or tiles of a page: the span that holds them, and the sum of their sizes.
typedef struct {
    uint64_t start, end, total;
} Blocks;

typedef struct TiffStack {
    Source *source;
    uint64_t origin; // where the TIFF starts in a regular file
    Buffer passed;   // of a pipe
    uint64_t reach;  // the end of the last part that is known, to which the source has moved
    TiffHandle handle;
    Buffer directory; // extents
    Blocks blocks;
    uint64_t frames, taken; // of this directory
    bool failed;            // while looking for the next page
    Error error;
} TiffStack;

// Makes a part of the file known. Fails if the file ends before it does.
static bool claim(TiffStack *stack, uint64_t offset, uint64_t size) {
    Source *source = stack->source;
    const uint64_t end = offset + size, start = source->position;
    if (end < offset)
        return source_ran_out(source, "TIFF", &stack->error);
    if (end <= stack->reach)
        return true;
    if (source->is_regular)
        source_pass(source, end - stack->reach);
    else if (!source_take(source, end - stack->reach, "TIFF", &stack->passed, &stack->error))
        return false;
    stack->reach += source->position - start;
    return stack->reach == end || source_ran_out(source, "TIFF", &stack->error);
}

// Appends an extent, whose bytes come from `shift` further on.
static bool copy_extent(TiffStack *stack, Extent extent, uint64_t shift, Buffer *out) {
    const uint64_t offset = extent.offset + shift;
    if (!claim(stack, offset, extent.size) ||
        !buffer_append(out, &extent, sizeof extent, &stack->error))
        return false;
    if (!stack->source->is_regular)
        return buffer_append(out, stack->passed.data + offset, extent.size, &stack->error);
    uint8_t *room = buffer_extend(out, extent.size, &stack->error);
    return room && (source_read_at(stack->source, stack->origin + offset, extent.size, room) ||
                    source_ran_out(stack->source, "TIFF", &stack->error));
}

static bool read_and_keep(TiffHandle *handle, uint64_t offset, size_t size, uint8_t *bytes) {
    TiffStack *stack = handle->context;
    if (!copy_extent(stack, (Extent){offset, size}, 0, &stack->directory))
        return false;
    memcpy(bytes, stack->directory.data + stack->directory.size - size, size);
    return true;
}

static bool open_file(TiffStack *stack, TiffHandle *handle) {
    *handle = (TiffHandle){.read = read_and_keep, .context = stack, .error = &stack->error};
    return tiff_open(handle, "rc"); // with its strips as they are stored
}

// The header of a file whose first page is the present one.
static bool copy_header(TiffStack *stack, Buffer *out) {
    TIFF *tiff = stack->handle.tiff;
    if (!copy_extent(stack, (Extent){0, 8}, 0, out))
        return false;
    const uint8_t *header = out->data + sizeof(Extent);
    const bool big = header[2] + header[3] == TIFF_VERSION_BIG;
    if (big && !copy_extent(stack, (Extent){8, 8}, 0, out))
        return false;
    const size_t size = big ? 8 : 4;
    for (size_t i = 0; i < size; i++)
        out->data[out->size - (TIFFIsBigEndian(tiff) ? 1 + i : size - i)] =
            (uint8_t)(TIFFCurrentDirOffset(tiff) >> 8 * i);
    return true;
}

static uint32_t count_blocks(TIFF *tiff) {
    return TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
}

static Extent find_block(TIFF *tiff, uint32_t index) {
    return (Extent){TIFFGetStrileOffset(tiff, index), TIFFGetStrileByteCount(tiff, index)};
}

// A header must not cost memory that its data cannot fill. Fax and JPEG have no best ratio.
static bool can_fill(TIFF *tiff, uint64_t stored) {
    const unsigned codec = tiff_short(tiff, TIFFTAG_COMPRESSION);
    const bool bounded = codec == COMPRESSION_PACKBITS || codec == COMPRESSION_LZW ||
                         codec == COMPRESSION_ZSTD || codec == COMPRESSION_DEFLATE ||
                         codec == COMPRESSION_ADOBE_DEFLATE;
    const uint64_t needed = TIFFIsTiled(tiff)
                                ? TIFFTileSize64(tiff) * count_blocks(tiff)
                                : TIFFVStripSize64(tiff, tiff_long(tiff, TIFFTAG_IMAGELENGTH));
    return codec == COMPRESSION_NONE ? needed <= stored : !bounded || needed / BEST_RATIO <= stored;
}

// Checks that the file holds the samples of the handle's directory.
static bool claim_blocks(TiffStack *stack, const TiffHandle *handle) {
    TIFF *tiff = handle->tiff;
    Blocks *blocks = &stack->blocks;
    if (!image_check_size(tiff_long(tiff, TIFFTAG_IMAGEWIDTH), tiff_long(tiff, TIFFTAG_IMAGELENGTH),
                          &stack->error))
        return false;
    *blocks = (Blocks){.start = UINT64_MAX};
    for (uint32_t i = 0, count = count_blocks(tiff); i < count; i++) {
        const Extent block = find_block(tiff, i);
        if (block.offset == 0 || block.size == 0)
            return error_set(&stack->error,
                             "incomplete TIFF: too little data, as %s %u was never written",
                             TIFFIsTiled(tiff) ? "tile" : "strip", i);
        const uint64_t end =
            block.size > UINT64_MAX - block.offset ? UINT64_MAX : block.offset + block.size;
        blocks->start = block.offset < blocks->start ? block.offset : blocks->start;
        blocks->end = end > blocks->end ? end : blocks->end;
        blocks->total += block.size;
    }
    if (handle->guessed_sizes || !can_fill(tiff, blocks->total))
        return error_set(&stack->error, "damaged TIFF: too little data for its size");
    return claim(stack, 0, blocks->end);
}

// The levels of a pyramid are no frames, but their samples must not be taken for the next file.
// They lie at the end of a file only with its last page.
static bool claim_levels(TiffStack *stack) {
    uint16_t count = 0;
    const uint64_t *offsets = NULL;
    if (!TIFFGetField(stack->handle.tiff, TIFFTAG_SUBIFD, &count, &offsets))
        return true;
    TiffHandle level;
    if (!open_file(stack, &level))
        return false;
    bool done = true;
    for (size_t i = 0; done && i < count && i < MOST_LEVELS; i++)
        done =
            offsets[i] == 0 || (tiff_check(&level, TIFFSetSubDirectory(level.tiff, offsets[i])) &&
                                claim_blocks(stack, &level));
    TIFFClose(level.tiff);
    return done;
}

static bool is_full_page(TIFF *tiff) {
    return !(tiff_long(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
}

// Leaves `frames` at 0 where no page is left.
static bool find_next_page(TiffStack *stack) {
    TiffHandle *handle = &stack->handle;
    stack->frames = stack->taken = 0;
    while (stack->frames == 0 && !TIFFLastDirectory(handle->tiff)) {
        stack->directory.size = 0;
        if (!tiff_check(handle, TIFFReadDirectory(handle->tiff)) || !claim_blocks(stack, handle))
            return false;
        stack->frames = is_full_page(handle->tiff);
    }
    return true;
}

// Whether the input ends, or another TIFF starts, at `offset`: the end of a part that is known.
static bool ends_at(TiffStack *stack, uint64_t offset) {
    Source *source = stack->source;
    if (offset < stack->reach)
        return false;
    const size_t size = source_fill(source, SIGNATURE_BYTES);
    return size < SIGNATURE_BYTES || format_sniff(source_bytes(source), size) == FORMAT_TIFF;
}

// More frames can follow the samples of a file's only directory. A page that was split off such a
// stack keeps the description, but has no room for another.
static bool find_stacked_frames(TiffStack *stack) {
    TIFF *tiff = stack->handle.tiff;
    const Blocks blocks = stack->blocks;
    const uint64_t frames = tiff_count_stacked_frames(tiff), place = TIFFCurrentDirOffset(tiff);
    if (frames < 2 || (place >= blocks.start && place < blocks.end + blocks.total) ||
        ends_at(stack, blocks.end))
        return true;
    stack->frames = frames;
    return tiff_short(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_NONE ||
           error_set(&stack->error, "a compressed TIFF stack with one directory is not read");
}

static bool start_file(TiffStack *stack, const Demuxer *demuxer, Packet *packet) {
    Source *source = stack->source;
    if (source->is_regular && !source_locate(source, &stack->origin, &(uint64_t){0}))
        return source_ran_out(source, "TIFF", &stack->error);
    if (!open_file(stack, &stack->handle) || !claim_blocks(stack, &stack->handle))
        return false;
    TIFF *tiff = stack->handle.tiff;
    // A camera's raw file starts with a preview, and keeps the picture in a subdirectory.
    uint16_t levels = 0;
    TIFFGetField(tiff, TIFFTAG_SUBIFD, &levels, &(const uint64_t *){NULL});
    const bool alone = TIFFLastDirectory(tiff);
    stack->frames = is_full_page(tiff) || (alone && levels == 0);
    if (alone && stack->frames > 0 && !find_stacked_frames(stack))
        return false;
    if ((!alone || stack->frames > 1) && !demuxer->takes_hyperstacks &&
        !tiff_check_axes(tiff, packet, &stack->error))
        return false;
    if (stack->frames == 0 && !find_next_page(stack))
        return false;
    return stack->frames > 0 ||
           error_set(&stack->error, "the TIFF holds only previews, as a camera's raw file does");
}

static bool copy_page(TiffStack *stack, Buffer *out) {
    TIFF *tiff = stack->handle.tiff;
    const Extent span = {stack->blocks.start, stack->blocks.end - stack->blocks.start};
    const uint64_t shift = stack->taken++ * span.size;
    if (stack->source->skips)
        return claim(stack, span.offset + shift, span.size);
    bool done = copy_header(stack, out) &&
                buffer_append(out, stack->directory.data, stack->directory.size, &stack->error);
    // Blocks that adjoin or overlap are copied in one piece.
    if (span.size <= stack->blocks.total)
        return done && copy_extent(stack, span, shift, out);
    for (uint32_t i = 0, count = count_blocks(tiff); done && i < count; i++)
        done = copy_extent(stack, find_block(tiff, i), shift, out);
    return done;
}

bool tiff_demux(Demuxer *demuxer, Packet *packet, Error *error) {
    if (!demuxer->within_file) {
        tiff_close(demuxer->tiff);
        demuxer->tiff = memory_allocate(1, sizeof(TiffStack), error);
        if (!demuxer->tiff)
            return false;
        demuxer->tiff->source = &demuxer->source;
        demuxer->tiff->failed = !start_file(demuxer->tiff, demuxer, packet);
    }
    TiffStack *stack = demuxer->tiff;
    return (!stack->failed && copy_page(stack, &packet->bytes)) ||
           error_repeat(error, &stack->error);
}

bool tiff_has_more(Demuxer *demuxer) {
    TiffStack *stack = demuxer->tiff;
    if (stack->taken == stack->frames)
        stack->failed = !find_next_page(stack) || (stack->frames == 0 && !claim_levels(stack));
    return stack->failed || stack->frames > 0;
}

void tiff_close(TiffStack *stack) {
    if (!stack)
        return;
    if (stack->handle.tiff)
        TIFFClose(stack->handle.tiff);
    buffer_free(&stack->passed);
    buffer_free(&stack->directory);
    free(stack);
}
