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
static bool is_kitti_flow(const Raster *raster, const uint16_t *codes) {
    unsigned marks = 0;
    for (size_t i = 0; i < raster->width * raster->height; i++)
        marks |= codes[3 * i + 2];
    return marks == 1;
}

static bool leaves_unit_range(const Raster *raster, const uint8_t *bytes) {
    for (size_t i = 0; i < raster->width * raster->height; i++) {
        const long double value = raster_value(raster, bytes, i, 0);
        if (!(value >= 0 && value <= 1) || raster_lacks_data(raster, bytes, i))
            return true;
    }
    return false;
}

static Kind guess_with_change(Kind kind, const char *input, const char *change) {
    report_warning("%s is taken for %s, and %s; -t image keeps the values, and -t %s confirms this",
                   input, KIND_NAMES[kind], change, KIND_NAMES[kind]);
    return kind;
}

static bool holds_any_array(Format format) {
    return format == FORMAT_TIFF || format == FORMAT_NPY;
}

static Kind kind_of_samples(const Raster *raster, const void *samples, Format from, Format to) {
    if (from == FORMAT_PNG && raster->number.size == 2 && !raster->alpha) {
        if (raster->channels == 3)
            return is_kitti_flow(raster, samples) ? KIND_FLOW : KIND_IMAGE;
        return to == FORMAT_PFM ? guess_with_change(KIND_DISPARITY, "a 16-bit grey PNG",
                                                    "divided by 256 as in KITTI")
                                : KIND_IMAGE;
    }
    // Between those two formats a field is copied as well as a picture is.
    if (raster->number.kind != NUMBER_FLOAT || raster->channels > 2 || raster->alpha ||
        (holds_any_array(from) && holds_any_array(to)) ||
        (raster->channels == 1 && !leaves_unit_range(raster, samples)))
        return KIND_IMAGE;
    const Kind kind = raster->channels == 2 ? KIND_FLOW : KIND_DISPARITY;
    if (kind == KIND_DISPARITY && to == FORMAT_PNG)
        return guess_with_change(kind, "a map of floats", "multiplied by 256 as in KITTI");
    if (kind == KIND_DISPARITY && raster->number.size == sizeof(double) &&
        (to == FORMAT_UNKNOWN || to == FORMAT_PFM))
        return guess_with_change(kind, "a map of 64-bit floats", "rounded to 32 bits");
    return kind;
}

// KIND_AUTO where the input cannot be read.
static Kind kind_of_input(Reader *reader, Format format) {
    if (reader_holds_text(reader))
        return format == FORMAT_UNKNOWN || format == FORMAT_NPY ? KIND_POINTS : KIND_AUTO;
    Error ignored; // the batch meets it again, and reports it
    Image storage = {0};
    Raster raster;
    const Packet *packet = reader_peek(reader);
    Kind kind = KIND_AUTO;
    if (packet && packet->format == FORMAT_FLO)
        kind = KIND_FLOW;
    else if (packet && decode_stored(packet, &storage, &raster, &ignored))
        kind = kind_of_samples(&raster, storage.data, packet->format, format);
    image_free(&storage);
    return kind;
}

typedef struct {
    Format format;
    bool takes_hyperstacks;
    Kind kind;
} Guess;

static bool guess_kind(void *context, Reader *file) {
    Guess *guess = context;
    if (guess->takes_hyperstacks)
        reader_take_hyperstacks(file);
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

Kind kind_infer(Format format, bool takes_hyperstacks, Inputs *inputs) {
    Guess guess = {format, takes_hyperstacks, kind_of_format(format)};
    const bool found = guess.kind != KIND_AUTO ||
                       inputs_probe(inputs, 1, format_is_raster_file, guess_kind, &guess);
    return found && (format == FORMAT_UNKNOWN || kind_has_format(guess.kind, format)) ? guess.kind
                                                                                      : KIND_IMAGE;
}
