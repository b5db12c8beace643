#include "common/io/calibration.h"

#include "common/base/image.h"
#include "common/base/text.h"
#include "common/io/lines.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { KITTI_CAMERAS = 4, MAX_NUMBERS = 12, MILLIMETRES_PER_METRE = 1000 };

typedef enum {
    KEY_CAM0,
    KEY_CAM1,
    KEY_DOFFS,
    KEY_BASELINE,
    KEY_WIDTH,
    KEY_HEIGHT,
    KEY_PROJECTION,                            // one for each camera
    KEY_SIZE = KEY_PROJECTION + KITTI_CAMERAS, // likewise
    KEY_COUNT = KEY_SIZE + KITTI_CAMERAS,
} Key;

static const struct {
    const char *name;
    Key key;
    size_t numbers;
} SPELLINGS[] = {
    {"cam0", KEY_CAM0, 9},
    {"cam1", KEY_CAM1, 9},
    {"doffs", KEY_DOFFS, 1},
    {"baseline", KEY_BASELINE, 1},
    {"width", KEY_WIDTH, 1},
    {"height", KEY_HEIGHT, 1},
    {"P0", KEY_PROJECTION, 12},
    {"P1", KEY_PROJECTION + 1, 12},
    {"P2", KEY_PROJECTION + 2, 12},
    {"P3", KEY_PROJECTION + 3, 12},
    {"P_rect_00", KEY_PROJECTION, 12},
    {"P_rect_01", KEY_PROJECTION + 1, 12},
    {"P_rect_02", KEY_PROJECTION + 2, 12},
    {"P_rect_03", KEY_PROJECTION + 3, 12},
    {"S_rect_00", KEY_SIZE, 2},
    {"S_rect_02", KEY_SIZE + 2, 2},
};

typedef struct {
    bool given[KEY_COUNT];
    double numbers[KEY_COUNT][MAX_NUMBERS];
} Entries;

static bool read_numbers(char *text, const char *name, size_t wanted, double *numbers,
                         Error *error) {
    static const char separators[] = " \t[];";
    size_t count = 0;
    char *rest = NULL;
    for (char *word = strtok_r(text, separators, &rest); word && *word != '#';
         word = strtok_r(NULL, separators, &rest), count++)
        if (count < wanted && !text_parse_number(word, &numbers[count]))
            return error_set(error, "'%.40s' in %s is not a number%s", word, name,
                             strchr(word, ',') ? "; use a decimal point, and spaces between numbers"
                                               : "");
    return count == wanted ||
           error_set(error, "%s has %zu numbers instead of %zu", name, count, wanted);
}

// Lines with other keys, or with none, are passed over.
static bool read_entry(void *context, char *line, Error *error) {
    Entries *entries = context;
    char *value = strpbrk(line, "=:");
    if (!value)
        return true;
    *value++ = '\0';
    const char *name = text_trim(line);
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++) {
        const Key key = SPELLINGS[i].key;
        if (strcasecmp(name, SPELLINGS[i].name) != 0)
            continue;
        if (entries->given[key])
            return error_set(error, "%s is given twice", name);
        entries->given[key] = true;
        return read_numbers(value, name, SPELLINGS[i].numbers, entries->numbers[key], error);
    }
    return true;
}

static bool set_size(double width, double height, Calibration *calibration, Error *error) {
    if (width < 0 || height < 0 || width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE ||
        width != floor(width) || height != floor(height))
        return error_set(error, "%gx%g is not an image size", width, height);
    calibration->width = (size_t)width;
    calibration->height = (size_t)height;
    return true;
}

static bool from_middlebury(const Entries *entries, Calibration *calibration, Error *error) {
    const double *left = entries->numbers[KEY_CAM0], *right = entries->numbers[KEY_CAM1];
    if (!entries->given[KEY_BASELINE])
        return error_set(error, "there is no baseline= line");
    if (!entries->given[KEY_DOFFS] && !entries->given[KEY_CAM1])
        return error_set(error, "there is neither a doffs= nor a cam1= line");
    *calibration = (Calibration){
        .focal_x = left[0],
        .focal_y = left[4],
        .centre_x = left[2],
        .centre_y = left[5],
        .doffs = entries->given[KEY_DOFFS] ? entries->numbers[KEY_DOFFS][0] : right[2] - left[2],
        .baseline = entries->numbers[KEY_BASELINE][0] / MILLIMETRES_PER_METRE,
    };
    return set_size(entries->numbers[KEY_WIDTH][0], entries->numbers[KEY_HEIGHT][0], calibration,
                    error);
}

static bool from_kitti(const Entries *entries, Cameras cameras, Calibration *calibration,
                       Error *error) {
    const bool *given = entries->given + KEY_PROJECTION;
    if (!given[0] && !given[1] && !given[2] && !given[3])
        return error_set(
            error,
            "not a calibration: it has neither Middlebury's cam0= nor KITTI's P2: or P_rect_02:");
    const int camera =
        cameras == CAMERAS_COLOUR || (cameras == CAMERAS_AUTO && (given[2] || given[3])) ? 2 : 0;
    if (!given[camera] || !given[camera + 1])
        return error_set(error, "there is no projection matrix for camera %d",
                         camera + given[camera]);
    const double *left = entries->numbers[KEY_PROJECTION + camera],
                 *right = entries->numbers[KEY_PROJECTION + camera + 1];
    *calibration = (Calibration){
        .focal_x = left[0],
        .focal_y = left[5],
        .centre_x = left[2],
        .centre_y = left[6],
        .doffs = right[2] - left[2],
        .baseline = left[0] > 0 ? (left[3] - right[3]) / left[0] : 0,
    };
    const double *size = entries->numbers[KEY_SIZE + camera];
    return set_size(size[0], size[1], calibration, error);
}

static bool interpret(const Entries *entries, Cameras cameras, Calibration *calibration,
                      Error *error) {
    if (entries->given[KEY_CAM0] ? !from_middlebury(entries, calibration, error)
                                 : !from_kitti(entries, cameras, calibration, error))
        return false;
    if (calibration->focal_x <= 0 || calibration->focal_y <= 0)
        return error_set(error, "the focal length is not positive");
    if (!isfinite(calibration->doffs))
        return error_set(error, "the cameras' centres are too far apart");
    return (calibration->baseline > 0 && isfinite(calibration->baseline)) ||
           error_set(error, "the baseline of %g m is not positive", calibration->baseline);
}

bool calibration_read_file(const char *path, Cameras cameras, Calibration *calibration,
                           Error *error) {
    Entries entries = {0};
    return (lines_read_file(path, read_entry, &entries, error) &&
            interpret(&entries, cameras, calibration, error)) ||
           source_blame(path, error);
}
