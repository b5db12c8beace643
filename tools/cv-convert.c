// Pictures, flow, disparity and points, from any format of their kind to any other.
#include "tools/convert/conversion.h"

#include <math.h>

#define SETTING(member) .offset = offsetof(ConvertSettings, member)

static const Option OPTIONS[] = {
    {"type", 't', OPTION_CHOICE, SETTING(kind), .value = "KIND", .choices = KIND_NAMES,
     .help = "what the inputs hold; auto goes by the output format and the first input"},
    {"fps", 0, OPTION_FLOAT, SETTING(fps), .value = "RATE", .least = 0.001, .most = 10000,
     .help = "frames a second of y4m output, in place of a y4m input's own, or else of 25"},
    {"bound", 0, OPTION_FLOAT, SETTING(bound), .value = "PIXELS", .least = 0.01,
     .most = IMAGE_MAX_SIDE, .help = "the motion that is white in flow as jpg; more is clipped"},
    {0},
};

static const char SUMMARY[] =
    "Converts between the formats of a kind. It never rescales: a value that a format cannot hold\n"
    "is an error. With no operand, it reads stdin. Each kind's default format is its first:\n"
    "  image      png, jpg, tiff, bmp, ppm, pfm, y4m, npy, and pgm: the grey that the tools see\n"
    "  flow       flo, png (KITTI), npy, tiff, pfm, jpg (x and y pictures)\n"
    "  disparity  pfm, png (KITTI), tiff, npy\n"
    "  points     tsv, csv, npy";

static const char EXAMPLES[] = "cv-convert stack.tif -o frames/%05d.png\n"
                               "cv-convert frames/ -o stack.tif\n"
                               "cv-convert flow/ -o kitti/%s.png\n"
                               "cv-convert -t disparity truth.png -o truth.npy\n"
                               "cv-convert clicks.csv -f tsv";

int main(int argc, char **argv) {
    const Command command = {.name = "cv-convert",
                             .operands = "[INPUT...]",
                             .summary = SUMMARY,
                             .examples = EXAMPLES,
                             .options = OPTIONS,
                             .formats = kind_formats(KIND_AUTO)};
    ConvertSettings settings = {.fps = NAN, .bound = 32};
    return batch_main(&command, &settings, argc, argv, conversion_run);
}
