#include "tools/convert/kind.h"

#include "common/cli/report.h"
#include "common/io/decode.h"

const char *const KIND_NAMES[] = {"auto", "image", "flow", "disparity", "points", NULL};

const Format *kind_formats(Kind kind) {
    static const Format formats[][12] = {
        [KIND_AUTO] = {FORMAT_PNG, FORMAT_JPEG, FORMAT_TIFF, FORMAT_BMP, FORMAT_PNM, FORMAT_PFM,
                       FORMAT_Y4M, FORMAT_NPY, FORMAT_FLO, FORMAT_TSV, FORMAT_CSV},
        [KIND_IMAGE] = {FORMAT_PNG, FORMAT_JPEG, FORMAT_TIFF, FORMAT_BMP, FORMAT_PNM, FORMAT_PFM,
                        FORMAT_Y4M, FORMAT_NPY},
        [KIND_FLOW] = {FORMAT_FLO, FORMAT_PNG, FORMAT_NPY, FORMAT_TIFF, FORMAT_PFM, FORMAT_JPEG},
        [KIND_DISPARITY] = {FORMAT_PFM, FORMAT_PNG, FORMAT_TIFF, FORMAT_NPY},
        [KIND_POINTS] = {FORMAT_TSV, FORMAT_CSV, FORMAT_NPY},
    };
    return formats[kind];
}

static bool kind_has_format(Kind kind, Format format) {
    return formats_include(kind_formats(kind), format);
}

// The third channel of KITTI's flow is 1 where a pixel is known, and else 0.
static bool is_kitti_flow(const Image *picture) {
    const uint16_t *codes = picture->data;
    unsigned marks = 0;
    for (size_t i = 2; i < image_sample_count(picture); i += 3)
        marks |= codes[i];
    return marks == 1;
}

static bool leaves_unit_range(const Image *floats) {
    const float *samples = floats->data;
    for (size_t i = 0; i < image_sample_count(floats); i++)
        if (!(samples[i] >= 0 && samples[i] <= 1))
            return true;
    return false;
}

// The one guess that changes values.
static Kind guess_disparity(const char *input, const char *change) {
    report_warning(
        "%s is taken for disparity, and %s by 256 as in KITTI; -t image keeps the values, "
        "and -t disparity confirms this",
        input, change);
    return KIND_DISPARITY;
}

static Kind kind_of_picture(const Image *picture, Format from, Format to) {
    if (from == FORMAT_PNG && picture->type == SAMPLE_U16) {
        if (picture->channels == 3)
            return is_kitti_flow(picture) ? KIND_FLOW : KIND_IMAGE;
        return to == FORMAT_PFM ? guess_disparity("a 16-bit grey PNG", "divided") : KIND_IMAGE;
    }
    if (picture->channels != 1 || !image_holds_reals(picture) || !leaves_unit_range(picture))
        return KIND_IMAGE;
    return to == FORMAT_PNG ? guess_disparity("a map of floats", "multiplied") : KIND_DISPARITY;
}

// KIND_AUTO where the input cannot be read.
static Kind kind_of_input(Reader *reader, Format format) {
    if (reader_holds_text(reader))
        return format == FORMAT_UNKNOWN || format == FORMAT_NPY ? KIND_POINTS : KIND_AUTO;
    Error ignored; // the batch meets it again, and reports it
    Image image = {0};
    const Packet *packet = reader_peek(reader);
    Kind kind = KIND_AUTO;
    if (packet && decode_packet(packet, CONTENT_COLOUR, &image, &ignored))
        kind = kind_of_picture(&image, packet->format, format);
    else if (packet && decode_packet(packet, CONTENT_FLOW, &image, &ignored))
        kind = KIND_FLOW;
    image_free(&image);
    return kind;
}

typedef struct {
    Format format;
    Kind kind;
} Guess;

static bool guess_kind(void *context, Reader *file) {
    Guess *guess = context;
    guess->kind = kind_of_input(file, guess->format);
    return guess->kind != KIND_AUTO;
}

// KIND_AUTO where several kinds have the format.
static Kind kind_of_format(Format format) {
    Kind found = KIND_AUTO;
    for (Kind kind = KIND_IMAGE; kind <= KIND_POINTS; kind++) {
        if (kind_has_format(kind, format) && found != KIND_AUTO)
            return KIND_AUTO;
        found = kind_has_format(kind, format) ? kind : found;
    }
    return found;
}

Kind kind_infer(Format format, Inputs *inputs) {
    Guess guess = {format, kind_of_format(format)};
    const bool found = guess.kind != KIND_AUTO ||
                       inputs_probe(inputs, 1, format_is_raster_file, guess_kind, &guess);
    return found && (format == FORMAT_UNKNOWN || kind_has_format(guess.kind, format)) ? guess.kind
                                                                                      : KIND_IMAGE;
}
