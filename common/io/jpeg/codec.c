// JPEG through libjpeg-turbo.
#include "common/io/codecs.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

enum { OUTPUT_STEP = 1 << 16, PICTURE_QUALITY = 92 };

typedef struct {
    struct jpeg_error_mgr manager; // first, as libjpeg hands back its address
    jmp_buf escape;
    Error *error;
    const uint8_t *searched; // for padding, up to here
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

// Damage derails the decoder, which then finishes a scan before its data does. Encoders that pad a
// scan do so with zeros. libjpeg's count of spare bytes may go back over several restart markers.
static void judge_spare_bytes(j_decompress_ptr codec) {
    Trap *trap = (Trap *)codec->err;
    const int spare = codec->err->msg_parm.i[0];
    long padding = 0;
    if (codec->input_scan_number == 0)
        return;
    for (long zeros = 0; trap->searched < codec->src->next_input_byte; trap->searched++) {
        const uint8_t *at = trap->searched;
        zeros = at[0] == 0 && at[-1] != 0xff ? zeros + 1 : 0;
        padding += at[1] == 0xff && at[2] != 0 ? zeros : 0;
    }
    if (spare <= padding)
        return;
    error_format(trap->error,
                 "damaged JPEG: %d stray bytes follow its scan data; if it looks whole, `jpegtran "
                 "-copy all` rewrites it without them",
                 spare);
    longjmp(trap->escape, 1);
}

// libjpeg only warns of missing or corrupt data, and makes up the pixels.
static void judge_message(j_common_ptr codec, int level) {
    const int code = codec->err->msg_code;
    if (code == JWRN_EXTRANEOUS_DATA)
        judge_spare_bytes((j_decompress_ptr)codec);
    else if (level < 0 && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM &&
             code != JWRN_NOT_SEQUENTIAL)
        fail(codec);
}

static struct jpeg_error_mgr *set_trap(Trap *trap, Error *error) {
    jpeg_std_error(&trap->manager);
    trap->manager.error_exit = fail;
    trap->manager.emit_message = judge_message;
    trap->error = error;
    return &trap->manager;
}

// Adobe's files store 255 for no ink.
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
    if (setjmp(((Trap *)codec->err)->escape))
        return false;
    jpeg_create_decompress(codec);
    jpeg_mem_src(codec, file->data, file->size);
    jpeg_read_header(codec, TRUE);
    ((Trap *)codec->err)->searched = codec->src->next_input_byte;
    if (!image_check_size(codec->image_width, codec->image_height, error))
        return false;
    if (file->size < least_file_size(codec))
        return error_set(error, "damaged JPEG: too little data for its size");
    const J_COLOR_SPACE space = choose_output_space(codec->jpeg_color_space, grey);
    codec->out_color_space = space;
    if (!image_reshape(image, codec->image_width, codec->image_height,
                       space == JCS_GRAYSCALE ? 1 : 3, SAMPLE_U8, error))
        return false;
    jpeg_start_decompress(codec);
    JSAMPROW scratch =
        *codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, 4 * codec->output_width, 1);
    for (size_t y = 0; y < image->height; y++) {
        uint8_t *row = image_row(image, y);
        jpeg_read_scanlines(codec, space == JCS_CMYK ? &scratch : &row, 1);
        if (space == JCS_CMYK)
            inks_to_rgb(scratch, row, image->width, codec->saw_Adobe_marker);
    }
    jpeg_finish_decompress(codec);
    return true;
}

bool jpeg_decode(const Packet *packet, Channels wanted, Image *image, Error *error) {
    Trap trap;
    struct jpeg_decompress_struct codec = {.err = set_trap(&trap, error)};
    const bool done = read_picture(&codec, &packet->bytes, wanted == CHANNELS_GREY, image, error);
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

static bool write_picture(j_compress_ptr codec, struct jpeg_destination_mgr *destination,
                          const Image *picture, int quality) {
    if (setjmp(((Trap *)codec->err)->escape))
        return false;
    jpeg_create_compress(codec);
    codec->dest = destination;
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
    return true;
}

bool jpeg_encode_at(const Image *picture, int quality, Buffer *out, Error *error) {
    if (picture->width > JPEG_MAX_DIMENSION || picture->height > JPEG_MAX_DIMENSION)
        return error_set(error, "JPEG holds at most %ld pixels a side; use png",
                         JPEG_MAX_DIMENSION);
    Trap trap;
    struct jpeg_destination_mgr destination = {.init_destination = start_output,
                                               .empty_output_buffer = extend_output,
                                               .term_destination = trim_output};
    struct jpeg_compress_struct codec = {.err = set_trap(&trap, error), .client_data = out};
    const bool done = write_picture(&codec, &destination, picture, quality);
    jpeg_destroy_compress(&codec);
    return done;
}

bool jpeg_encode(const Image *picture, Buffer *out, Error *error) {
    return jpeg_encode_at(picture, PICTURE_QUALITY, out, error);
}
