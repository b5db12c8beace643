// Disparity to metric depth or a point cloud.
#include "tools/depth/ranging.h"

#include <math.h>

#define SETTING(member) .offset = offsetof(DepthSettings, member)

static const char *const CAMERAS[] = {"auto", "colour", "grey", NULL};
static const char *const UNITS[] = {"m", "mm", NULL};
static const Format FORMATS[] = {FORMAT_PFM, FORMAT_PNG, FORMAT_TIFF,
                                 FORMAT_NPY, FORMAT_PLY, FORMAT_UNKNOWN};

static const Option OPTIONS[] = {
    {"calibration", 'c', OPTION_PATH, SETTING(calibration_path), .value = "CALIB",
     .help = "a Middlebury or KITTI calibration file; the options below override its values"},
    {"cameras", 0, OPTION_CHOICE, SETTING(cameras), .value = "PAIR", .choices = CAMERAS,
     .help = "KITTI's colour cameras 2 and 3, or its grey 0 and 1; auto prefers colour"},
    {"focal", 0, OPTION_FLOAT, SETTING(focal), .value = "PIXELS", .least = 1e-3, .most = 1e9,
     .help = "focal length"},
    {"baseline", 0, OPTION_FLOAT, SETTING(baseline), .value = "METRES", .least = 1e-9, .most = 1e9,
     .help = "distance between the cameras"},
    {"doffs", 0, OPTION_FLOAT, SETTING(doffs), .value = "PIXELS", .least = -1e6, .most = 1e6,
     .help = "added to each disparity: the right cx less the left"},
    {"cx", 0, OPTION_FLOAT, SETTING(centre_x), .value = "X", .least = -1e6, .most = 1e6,
     .help = "the left camera's principal point; by default the image's middle"},
    {"cy", 0, OPTION_FLOAT, SETTING(centre_y), .value = "Y", .least = -1e6, .most = 1e6,
     .help = "its row"},
    {"colour", 0, OPTION_PATH, SETTING(colour_path), .value = "LEFT",
     .help = "colour the cloud from the left view: a file, or a folder or stream in step"},
    {"max-depth", 0, OPTION_FLOAT, SETTING(max_depth), .value = "METRES", .least = 1e-9,
     .most = 1e12, .help = "leave out what is farther"},
    {"unit", 0, OPTION_CHOICE, SETTING(geometry.unit), .value = "UNIT", .choices = UNITS,
     .help = "of pfm, tiff, npy and ply; png is always in mm"},
    {0},
};

static const Command COMMAND = {
    .name = "cv-depth",
    .operands = "[DISPARITY...]",
    .summary =
        "Depth in metres, or a point cloud, from disparity: baseline x focal / (disparity + "
        "doffs).\n"
        "Unknown pixels are +inf in pfm, tiff and npy, 0 in png, and left out of ply. With no\n"
        "operand, it reads stdin.",
    .examples = "cv-sgm l.png r.png | cv-depth -c calib.txt --colour l.png -o cloud.ply\n"
                "cv-depth --focal 720 --baseline 0.54 --max-depth 65 disparity/ -o depth/%s.png",
    .options = OPTIONS,
    .formats = FORMATS,
};

int main(int argc, char **argv) {
    DepthSettings settings = {.focal = NAN,
                              .baseline = NAN,
                              .centre_x = NAN,
                              .centre_y = NAN,
                              .doffs = NAN,
                              .max_depth = NAN};
    return batch_main(&COMMAND, &settings, argc, argv, ranging_run);
}
