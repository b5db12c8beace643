#include "tools/convert/conversion.h"

#include "common/cli/report.h"
#include "common/io/encode.h"
#include "tools/convert/samples.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_FPS = 25 };

typedef struct {
    ConvertSettings settings;
    Format format;
    bool grey;             // the tools' own, and not what is stored
    bool piles_up_tiffs;   // in a file on stdout
    bool one_output;       // all items go to the same place
    char stream[PATH_MAX]; // that the last picture came from
    size_t width, height;  // of its first picture
} Converter;

// Whoever reads a stream of pictures takes it for a video, which has one size.
static bool check_size(void *context, Item *item, Error *error) {
    Converter *converter = context;
    const InputFrame *input = item->inputs[0];
    const Image *picture = &input->image;
    if (converter->piles_up_tiffs && item->index == 1)
        report_warning("stdout gets one TIFF after another, of which most programs see only the "
                       "first; -o FILE.tif writes one TIFF of many pages");
    if (converter->settings.kind != KIND_IMAGE || !converter->one_output)
        return true;
    if (strcmp(input->path, converter->stream) != 0) {
        (void)snprintf(converter->stream, sizeof converter->stream, "%s", input->path);
        converter->width = picture->width;
        converter->height = picture->height;
    }
    return (picture->width == converter->width && picture->height == converter->height) ||
           error_set(error,
                     "its size %zux%zu differs from the stream's %zux%zu; -o with %%d gives each "
                     "picture a file",
                     picture->width, picture->height, converter->width, converter->height);
}

// The packet's raster then tells how the image's data lies.
static bool unpack(InputFrame *frame, Error *error) {
    Raster raster;
    if (!decode_stored(&frame->packet, &frame->image, &raster, error))
        return false;
    frame->packet.raster = raster;
    return true;
}

// A frame that is copied keeps its interlacing tag, and needs no word on it.
static bool unpack_unless_y4m(InputFrame *frame, Error *error) {
    if (frame->packet.format != FORMAT_Y4M)
        return unpack(frame, error);
    frame->packet.notice = NULL;
    frame->image.width = frame->packet.raster.width;
    frame->image.height = frame->packet.raster.height;
    return true;
}

static void *open_any_stack(Reader *file, Error *error) {
    reader_take_hyperstacks(file);
    return frame_reader_for(CONTENT_COLOUR).open(file, error);
}

static bool encode_image(const Converter *converter, const InputFrame *input, Encoding *encoding,
                         Error *error) {
    const float fps = converter->settings.fps;
    if (converter->format == FORMAT_Y4M && input->packet.format == FORMAT_Y4M)
        return encode_y4m_copy(&input->packet, fps, &encoding->header, &encoding->body, error);
    Raster raster = converter->grey ? raster_of_image(&input->image) : input->packet.raster;
    // Floats that stand for integers have no white at 1.
    raster.white = converter->grey && !image_holds_reals(&input->image) && raster.white == 0
                       ? UINT16_MAX
                       : raster.white;
    return samples_encode(&raster, input->image.data, converter->format,
                          isnan(fps) ? USUAL_FPS : fps, &encoding->header, &encoding->body, error);
}

static bool encode_axis(const Converter *converter, const InputFrame *input, Encoding *encoding,
                        Error *error) {
    size_t clipped = 0;
    if (!encode_flow_axis(&input->image, encoding->output, converter->settings.bound,
                          &encoding->body, &clipped, error))
        return false;
    if (clipped > 0)
        report_warning("%s: %zu values of %c were clipped to %g px; raise --bound", input->name,
                       clipped, encoding->output == 0 ? 'u' : 'v', converter->settings.bound);
    return true;
}

static bool encode(const void *context, Item *item, Encoding *encoding, Error *error) {
    const Converter *converter = context;
    const Image *image = &item->inputs[0]->image;
    const Format format = converter->format;
    switch (converter->settings.kind) {
    case KIND_FLOW:
        return format == FORMAT_JPEG ? encode_axis(converter, item->inputs[0], encoding, error)
                                     : encode_flow(image, format, &encoding->body, error);
    case KIND_DISPARITY:
        return encode_disparity(image, format, &encoding->body, error);
    case KIND_POINTS:
        return encode_points(image, format, &encoding->header, &encoding->body, error);
    default:
        return encode_image(converter, item->inputs[0], encoding, error);
    }
}

static bool check_points(const Inputs *inputs, Error *error) {
    for (size_t i = 0; i < inputs_operand_count(inputs); i++)
        if (folder_exists(inputs_operand(inputs, i)))
            return error_usage(error, "%s is a folder; name the point lists in it, as with *.csv",
                               inputs_operand(inputs, i));
    return true;
}

static bool add_second_axis(Batch *batch, Error *error) {
    if (!batch->outputs[0].fields.by_axis)
        return error_usage(error,
                           "flow as jpg is two pictures; name them as in -o flow_%%a_%%s.jpg");
    batch_split_axes(batch);
    return true;
}

static bool stdout_is_a_file(void) {
    struct stat status;
    return fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode);
}

static bool configure(Converter *converter, Batch *batch, Error *error) {
    static const Content contents[] = {[KIND_IMAGE] = CONTENT_COLOUR,
                                       [KIND_FLOW] = CONTENT_FLOW,
                                       [KIND_DISPARITY] = CONTENT_DISPARITY,
                                       [KIND_POINTS] = CONTENT_POINTS};
    const char *word = batch->invocation.format_word; // NULL for the kind's default
    const Format asked = word ? format_from_name(word) : FORMAT_UNKNOWN;
    // Pages that each get a file are not taken for a sequence.
    const bool splits = batch->outputs[0].fields.by_index;
    if (converter->settings.kind == KIND_AUTO)
        converter->settings.kind = kind_infer(asked, splits, batch->inputs);
    const Kind kind = converter->settings.kind;
    const Format format = converter->format = word ? asked : kind_formats(kind)[0];
    if (!formats_include(kind_formats(kind), format))
        return error_usage(error, "cannot write %s as %s; its formats are %s", KIND_NAMES[kind],
                           word, phrase_of_formats(kind_formats(kind)).text);
    report_detail("converting %s to %s", KIND_NAMES[kind], word ? word : format_name(format));
    const Content content = word && strcasecmp(word, "pgm") == 0 ? CONTENT_GREY : contents[kind];
    converter->grey = content == CONTENT_GREY;
    batch_set_content(batch, content);
    FrameReader *reader = &batch->layout.readers[0];
    if (content == CONTENT_COLOUR)
        reader->decode = format == FORMAT_Y4M ? unpack_unless_y4m : unpack;
    if (splits && kind != KIND_POINTS)
        reader->open = open_any_stack;
    batch->parameters = hash_number(batch->parameters, content);
    if (!batch_set_output(batch, batch->invocation.output, format, error))
        return false;
    batch->shows_numbers = false;
    if (format == FORMAT_TIFF) {
        batch->outputs[0].joins = true;
        batch->outputs[0].link = encode_link_tiff_pages;
        converter->piles_up_tiffs = path_is_dash(batch->outputs[0].pattern) && stdout_is_a_file();
    }
    converter->one_output = template_is_fixed(batch->outputs[0].fields);
    if (kind == KIND_POINTS)
        return check_points(batch->inputs, error);
    return kind != KIND_FLOW || format != FORMAT_JPEG || add_second_axis(batch, error);
}

int conversion_run(Batch *batch, void *settings) {
    Converter converter = {.settings = *(const ConvertSettings *)settings};
    Error error;
    batch->tool = &converter;
    batch->worker.compute = check_size;
    batch->encode = encode;
    return batch_check_stdin(batch, &error) && configure(&converter, batch, &error)
               ? batch_run(batch)
               : report_failure(&error);
}
