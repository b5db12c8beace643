// Cuts each page as a TIFF of its own, with only its samples and the fields that decode them, so
// that a stack costs the memory of a page and its pages decode side by side.
#include "common/io/codecs.h"
#include "common/io/tiff_writer.h"

#include <math.h>
#include <stdlib.h>

// In the order of their numbers.
static const TiffTag DECODING_TAGS[] = {
    TAG_WIDTH,
    TAG_HEIGHT,
    TAG_BITS_PER_SAMPLE,
    TAG_COMPRESSION,
    TAG_PHOTOMETRIC,
    TAG_FILL_ORDER,
    TAG_STRIP_OFFSETS,
    TAG_SAMPLES_PER_PIXEL,
    TAG_ROWS_PER_STRIP,
    TAG_STRIP_SIZES,
    TAG_PLANAR,
    TAG_FAX3_OPTIONS,
    TAG_FAX4_OPTIONS,
    TAG_PREDICTOR,
    TAG_PALETTE,
    TAG_TILE_WIDTH,
    TAG_TILE_HEIGHT,
    TAG_TILE_OFFSETS,
    TAG_TILE_SIZES,
    TAG_INK_SET,
    TAG_EXTRA_SAMPLES,
    TAG_SAMPLE_FORMAT,
    TAG_JPEG_TABLES,
    TAG_YCBCR_WEIGHTS,
    TAG_YCBCR_SUBSAMPLING,
    TAG_BLACK_AND_WHITE,
    TAG_LERC_PARAMETERS,
};

static bool check_page(const TiffPages *pages, Error *error) {
    const TiffFile *file = &pages->file;
    const TiffDirectory *directory = &pages->directory;
    if (tiff_number(file, directory, TAG_COMPRESSION, TIFF_UNCOMPRESSED) == TIFF_OLD_JPEG)
        return error_set(error, "TIFF with the obsolete kind of JPEG compression is not read");
    if (tiff_number(file, directory, TAG_VOLUME_DEPTH, 1) > 1)
        return error_set(error, "a TIFF volume is not read; save its slices as pages");
    return image_check_size(tiff_number(file, directory, TAG_WIDTH, 0),
                            tiff_number(file, directory, TAG_HEIGHT, 0), error);
}

// Gives the place of the blocks' offsets, which are left to be set.
static bool copy_fields(TiffPages *pages, TiffWriter *writer, size_t *offsets_place, Error *error) {
    const TiffDirectory *directory = &pages->directory;
    const bool tiled = tiff_is_tiled(directory);
    const TiffField *fields[COUNT_OF(DECODING_TAGS)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(DECODING_TAGS); i++) {
        const TiffTag tag = DECODING_TAGS[i];
        const bool unused =
            tiled ? tag == TAG_STRIP_OFFSETS || tag == TAG_STRIP_SIZES : tag == TAG_TILE_SIZES;
        fields[count] = unused ? NULL : tiff_find(directory, tag);
        count += fields[count] != NULL;
    }
    bool done = tiff_writer_start(writer, count, error);
    for (size_t i = 0, place = 0; done && i < count; i++) {
        const TiffField *field = fields[i];
        if (field->tag == TAG_STRIP_OFFSETS || field->tag == TAG_TILE_OFFSETS)
            done =
                tiff_writer_add(writer, field->tag, TYPE_LONG8, field->count, offsets_place, error);
        else
            done = tiff_writer_add(writer, field->tag, field->type, field->count, &place, error) &&
                   tiff_read_values(&pages->file, field, writer->out->data + place, error);
    }
    return done;
}

static bool copy_bytes(TiffFile *file, uint64_t offset, size_t size, Buffer *out, Error *error) {
    uint8_t *room = buffer_extend(out, size, error);
    return room && tiff_file_read(file, offset, size, room, error);
}

// `shift` leads from the directory's blocks to those of the frame.
static bool copy_page(TiffPages *pages, uint64_t shift, Buffer *out, Error *error) {
    TiffFile *file = &pages->file;
    const TiffBlocks *blocks = &pages->blocks;
    TiffWriter writer = {.out = out, .big = true, .big_endian = file->big_endian};
    size_t place = 0;
    if (!copy_fields(pages, &writer, &place, error))
        return false;
    // Blocks that adjoin or overlap are copied in one piece.
    const uint64_t span = blocks->end - blocks->start;
    const bool dense = span <= blocks->total;
    for (size_t i = 0; i < tiff_number_count(&blocks->offsets); i++, place += sizeof(uint64_t)) {
        const uint64_t offset = tiff_number_at(&blocks->offsets, i);
        tiff_writer_set(&writer, place, sizeof(uint64_t),
                        tiff_writer_offset(&writer) + (dense ? offset - blocks->start : 0));
        if (!dense &&
            !copy_bytes(file, offset + shift, tiff_number_at(&blocks->sizes, i), out, error))
            return false;
    }
    return !dense || copy_bytes(file, blocks->start + shift, span, out, error);
}

static bool read_notes(TiffPages *pages, TiffNotes *notes, Error *error) {
    const uint64_t turn = tiff_number(&pages->file, &pages->directory, TAG_ORIENTATION, 1);
    const char *text =
        tiff_read_text(&pages->file, tiff_find(&pages->directory, TAG_NO_DATA), error);
    if (!text)
        return false;
    char *end = NULL;
    const float no_data = strtof(text, &end);
    *notes = (TiffNotes){.orientation = turn >= 1 && turn <= 8 ? (int)turn : 1,
                         .no_data = end == text ? NAN : no_data,
                         .stored_bytes = pages->blocks.total};
    return true;
}

bool tiff_cut(Source *source, TiffPages *pages, Packet *packet, Error *error) {
    if (pages->failed)
        return error_repeat(error, &pages->failure);
    if ((pages->frames == 0 && !tiff_pages_start(pages, source, error)) ||
        !check_page(pages, error))
        return false;
    const TiffBlocks *blocks = &pages->blocks;
    const uint64_t span = blocks->end - blocks->start, shift = pages->taken++ * span;
    return tiff_file_claim(&pages->file, blocks->start + shift, span, error) &&
           (source->skips || (read_notes(pages, &packet->tiff, error) &&
                              copy_page(pages, shift, &packet->bytes, error)));
}
