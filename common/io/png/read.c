// Reads PNG through libpng. Samples stay as stored: gamma and profiles are ignored.
#include "common/base/memory.h"
#include "common/io/codecs.h"

#include <ctype.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

enum { SIGNATURE_BYTES = 8, CHUNK_HEAD_BYTES = 8, CRC_BYTES = 4, HEADER_BYTES = 13 };
enum { BEST_DEFLATE_RATIO = 1032 }; // two bits for 258 bytes

static size_t big_endian_32(const uint8_t *bytes) {
    return (size_t)unsigned_value(bytes, 4, true);
}

static bool is_chunk(const uint8_t *chunk, const char *type) {
    return memcmp(chunk + 4, type, 4) == 0;
}

static bool is_sound_head(const uint8_t *chunk) {
    return big_endian_32(chunk) <= INT32_MAX && isalpha(chunk[4]) && isalpha(chunk[5]) &&
           isalpha(chunk[6]) && isalpha(chunk[7]);
}

bool png_demux(Demuxer *demuxer, Packet *packet, Error *error) {
    Source *source = &demuxer->source;
    Buffer *file = &packet->bytes;
    const uint64_t first = source->position;
    if (!source_take(source, SIGNATURE_BYTES, "PNG", file, error))
        return false;
    for (;;) {
        const size_t start = file->size;
        if (!source_take(source, CHUNK_HEAD_BYTES, "PNG", file, error))
            return false;
        if (!is_sound_head(file->data + start))
            return error_set(error, "damaged PNG: no chunk starts at byte %zu",
                             (size_t)(source->position - first) - CHUNK_HEAD_BYTES);
        const size_t length = big_endian_32(file->data + start);
        const bool holds_samples = is_chunk(file->data + start, "IDAT");
        if (!(holds_samples ? source_take_samples : source_take)(source, length + CRC_BYTES, "PNG",
                                                                 file, error))
            return false;
        const uint8_t *chunk = file->data + start, *data = chunk + CHUNK_HEAD_BYTES;
        if (is_chunk(chunk, "IHDR") && length == HEADER_BYTES &&
            !image_check_size(big_endian_32(data), big_endian_32(data + 4), error))
            return false;
        if (is_chunk(chunk, "acTL") && big_endian_32(data) > 1) // its count of frames
            return video_refuse("animated PNG", demuxer, error);
        if (is_chunk(chunk, "eXIf") && packet->orientation == 0)
            packet->orientation = exif_orientation(data, length);
        if (is_chunk(chunk, "IEND"))
            return true;
    }
}

static void ignore_warning(png_structp png, png_const_charp text) {
    (void)png;
    (void)text;
}

static void fail_reading(png_structp png, png_const_charp text) {
    Error *error = png_get_error_ptr(png);
    const bool starved = strcasestr(text, "memory");
    error_format(error, "%s PNG: %s", starved ? "out of memory while decoding a" : "damaged", text);
    error->kind = starved ? ERROR_MEMORY : ERROR_FAILURE;
    png_longjmp(png, 1);
}

typedef struct {
    png_structp png;
    png_infop info;
    const Buffer *file;
    size_t position;
    uint8_t *colours; // RGB rows on their way to grey
} Decoder;

static void read_bytes(png_structp png, png_bytep bytes, size_t count) {
    Decoder *decoder = png_get_io_ptr(png);
    if (count > decoder->file->size - decoder->position)
        png_error(png, "it ends early");
    memcpy(bytes, decoder->file->data + decoder->position, count);
    decoder->position += count;
}

static bool read_picture(Decoder *decoder, Channels wanted, Image *image, Error *error) {
    png_structp png = decoder->png;
    png_infop info = decoder->info;
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, decoder, read_bytes);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); // skips all metadata
    png_read_info(png, info);
    if (png_get_rowbytes(png, info) * png_get_image_height(png, info) / BEST_DEFLATE_RATIO >
        decoder->file->size)
        png_error(png, "too little data for its size");
    png_set_expand(png);
    if (wanted != CHANNELS_WITH_ALPHA)
        png_set_strip_alpha(png);
    png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);

    const size_t channels = png_get_channels(png, info);
    const SampleType type = png_get_bit_depth(png, info) == 16 ? SAMPLE_U16 : SAMPLE_U8;
    const bool mixes = wanted == CHANNELS_GREY && channels == 3;
    if (!image_reshape(image, png_get_image_width(png, info), png_get_image_height(png, info),
                       mixes ? 1 : channels, type, error))
        return false;
    // Interlaced rows are built up over several passes, so all of them are kept.
    const size_t row_bytes = png_get_rowbytes(png, info), kept = passes > 1 ? image->height : 1;
    if (mixes) {
        decoder->colours = memory_allocate(kept, row_bytes, error);
        if (!decoder->colours)
            return false;
    }
    for (int pass = 1; pass <= passes; pass++) {
        for (size_t y = 0; y < image->height; y++) {
            uint8_t *row = mixes ? decoder->colours + y % kept * row_bytes : image_row(image, y);
            png_read_row(png, row, NULL);
            if (mixes && pass == passes)
                mix_to_grey(row, image_row(image, y), image->width, type);
        }
    }
    png_read_end(png, NULL);
    return true;
}

bool png_decode(const Packet *packet, Channels wanted, Image *image, Error *error) {
    Decoder decoder = {.file = &packet->bytes};
    decoder.png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, error, fail_reading, ignore_warning);
    decoder.info = png_create_info_struct(decoder.png);
    const bool done = decoder.info ? read_picture(&decoder, wanted, image, error)
                                   : error_set(error, "libpng cannot start");
    png_destroy_read_struct(&decoder.png, &decoder.info, NULL);
    free(decoder.colours);
    return done;
}
