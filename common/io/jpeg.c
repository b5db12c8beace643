// JPEG through libjpeg-turbo.
#include "common/io/codecs.h"
#include "common/io/exif.h"
#include "common/io/upright.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

enum { OUTPUT_STEP = 1 << 16, MARKER_EXIF = JPEG_APP0 + 1 };

typedef struct {
    struct jpeg_error_mgr manager; // first, as libjpeg hands back its address
    jmp_buf escape;
    Error *error;
} Trap;

static void fail(j_common_ptr codec) {
    Trap *trap = (Trap *)codec->err;
    const int code = codec->err->msg_code;
    char text[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, text);
    const char *kind = "damaged";
    if (!codec->is_decompressor)
        kind = "cannot make a";
    else if (code == JERR_OUT_OF_MEMORY || code == JERR_IMAGE_TOO_BIG)
        kind = "cannot decode the";
    else if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED)
        kind = "unsupported kind of";
    error_format(trap->error, "%s JPEG: %s", kind, text);
    trap->error->kind = code == JERR_OUT_OF_MEMORY ? ERROR_MEMORY : ERROR_FAILURE;
    longjmp(trap->escape, 1);
}

// libjpeg only warns of missing or corrupt data, and makes up the pixels.
static void judge_message(j_common_ptr codec, int level) {
    const int code = codec->err->msg_code;
    const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !harmless)
        fail(codec);
}

static struct jpeg_error_mgr *set_trap(Trap *trap, Error *error) {
    jpeg_std_error(&trap->manager);
    trap->manager.error_exit = fail;
    trap->manager.emit_message = judge_message;
    trap->error = error;
    return &trap->manager;
}

static int find_orientation(j_decompress_ptr codec) {
    static const char name[] = "Exif\0";
    for (jpeg_saved_marker_ptr marker = codec->marker_list; marker; marker = marker->next)
        if (marker->data_length > sizeof name && memcmp(marker->data, name, sizeof name) == 0)
            return exif_orientation(marker->data + sizeof name, marker->data_length - sizeof name);
    return 1;
}

// `rgb` may be `inks`. Adobe's files store 255 for no ink.
static void inks_to_rgb(const uint8_t *inks, uint8_t *rgb, size_t count, bool adobe) {
    const unsigned flip = adobe ? 0 : 255;
    for (size_t i = 0; i < count; i++) {
        const unsigned paper = inks[4 * i + 3] ^ flip;
        for (size_t channel = 0; channel < 3; channel++)
            rgb[3 * i + channel] = (uint8_t)(((inks[4 * i + channel] ^ flip) * paper + 127) / 255);
    }
}

static J_COLOR_SPACE choose_output_space(J_COLOR_SPACE stored, bool grey) {
    if (stored == JCS_CMYK || stored == JCS_YCCK)
        return JCS_CMYK;
    return stored == JCS_GRAYSCALE || (grey && stored == JCS_YCbCr) ? JCS_GRAYSCALE : JCS_RGB;
}

// Huffman coding spends at least a bit on each block. Arithmetic coding has no such floor.
static size_t least_file_size(j_decompress_ptr codec) {
    size_t blocks = 0;
    for (int i = 0; i < codec->num_components && !codec->arith_code; i++)
        blocks +=
            (size_t)codec->comp_info[i].width_in_blocks * codec->comp_info[i].height_in_blocks;
    return blocks / 8;
}

static bool read_picture(j_decompress_ptr codec, const Buffer *file, bool grey, Image *image,
                         Error *error) {
    jpeg_create_decompress(codec);
    jpeg_mem_src(codec, file->data, file->size);
    jpeg_save_markers(codec, MARKER_EXIF, UINT16_MAX);
    jpeg_read_header(codec, TRUE);
    if (file->size < least_file_size(codec))
        return error_set(error, "damaged JPEG: too little data for its size");
    const int orientation = find_orientation(codec);
    const J_COLOR_SPACE space = choose_output_space(codec->jpeg_color_space, grey);
    codec->out_color_space = space;
    if (!image_reshape(image, codec->image_width, codec->image_height,
                       grey || space == JCS_GRAYSCALE ? 1 : 3, SAMPLE_U8, error))
        return false;
    jpeg_start_decompress(codec);
    const bool direct = (size_t)codec->output_components == image->channels;
    JSAMPROW scratch =
        *codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, 4 * codec->output_width, 1);
    for (size_t y = 0; y < image->height; y++) {
        uint8_t *row = image_row(image, y);
        jpeg_read_scanlines(codec, direct ? &row : &scratch, 1);
        if (space == JCS_CMYK)
            inks_to_rgb(scratch, grey ? scratch : row, image->width, codec->saw_Adobe_marker);
        if (grey && !direct)
            mix_to_grey(scratch, row, image->width, SAMPLE_U8);
    }
    jpeg_finish_decompress(codec);
    return upright_turn(image, orientation, error);
}

static bool try_reading(j_decompress_ptr codec, const Buffer *file, bool grey, Image *image) {
    Trap *trap = (Trap *)codec->err;
    if (setjmp(trap->escape))
        return false;
    return read_picture(codec, file, grey, image, trap->error);
}

bool jpeg_decode(const Buffer *file, bool grey, Image *image, Error *error) {
    Trap trap;
    struct jpeg_decompress_struct codec = {.err = set_trap(&trap, error)};
    const bool done = try_reading(&codec, file, grey, image);
    jpeg_destroy_decompress(&codec);
    return done;
}

static boolean extend_output(j_compress_ptr codec) {
    Trap *trap = (Trap *)codec->err;
    codec->dest->next_output_byte = buffer_extend(codec->client_data, OUTPUT_STEP, trap->error);
    if (!codec->dest->next_output_byte)
        longjmp(trap->escape, 1);
    codec->dest->free_in_buffer = OUTPUT_STEP;
    return TRUE;
}

static void start_output(j_compress_ptr codec) {
    extend_output(codec);
}

static void trim_output(j_compress_ptr codec) {
    Buffer *out = codec->client_data;
    out->size -= codec->dest->free_in_buffer;
}

static void write_picture(j_compress_ptr codec, const Image *picture, int quality) {
    codec->image_width = (JDIMENSION)picture->width;
    codec->image_height = (JDIMENSION)picture->height;
    codec->input_components = (int)picture->channels;
    codec->in_color_space = picture->channels == 3 ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, quality, TRUE);
    // Full-size chroma keeps thin coloured lines.
    codec->comp_info[0].h_samp_factor = codec->comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(codec, TRUE);
    for (size_t y = 0; y < picture->height; y++) {
        JSAMPROW row = image_row(picture, y);
        jpeg_write_scanlines(codec, &row, 1);
    }
    jpeg_finish_compress(codec);
}

static bool try_writing(j_compress_ptr codec, struct jpeg_destination_mgr *destination,
                        const Image *picture, int quality) {
    if (setjmp(((Trap *)codec->err)->escape))
        return false;
    jpeg_create_compress(codec);
    codec->dest = destination;
    write_picture(codec, picture, quality);
    return true;
}

bool jpeg_encode(const Image *picture, int quality, Buffer *out, Error *error) {
    if (picture->width > JPEG_MAX_DIMENSION || picture->height > JPEG_MAX_DIMENSION)
        return error_set(error, "JPEG holds at most %ld pixels a side; use png",
                         JPEG_MAX_DIMENSION);
    Trap trap;
    struct jpeg_destination_mgr destination = {.init_destination = start_output,
                                               .empty_output_buffer = extend_output,
                                               .term_destination = trim_output};
    struct jpeg_compress_struct codec = {.err = set_trap(&trap, error), .client_data = out};
    const bool done = try_writing(&codec, &destination, picture, quality);
    jpeg_destroy_compress(&codec);
    return done;
}
