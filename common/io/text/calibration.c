#include "common/io/text/calibration.h"

#include "common/base/image.h"
#include "common/base/text.h"
#include "common/io/text/delimited.h"
#include "common/io/text/lines.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { PROJECTION_SIZE = 12, MILLIMETRES_PER_METRE = 1000 };

// A file of `name=numbers` or `name: numbers`. It is small, so each look-up reads it again, and
// entries that nobody asks for may hold anything.
typedef struct {
    Source source;
    Lines lines;
    Row row;
    bool failed;
    Error error; // the first, which later look-ups leave alone
} Entries;

static bool read_numbers(Row *row, char *text, const char *name, size_t wanted, double *numbers,
                         Error *error) {
    *strchrnul(text, '#') = '\0';
    for (char *mark = text; (mark = strpbrk(mark, "[];\""));)
        *mark = ' ';
    if (!row_split(row, text, ' ', false, error))
        return false;
    for (size_t i = 0; i < row->count && i < wanted; i++)
        if (!text_parse_number(row->cells[i], &numbers[i]))
            return error_set(error, "'%.40s' in %s is not a number%s", row->cells[i], name,
                             strchr(row->cells[i], ',')
                                 ? "; use a decimal point, and spaces between numbers"
                                 : "");
    return row->count == wanted ||
           error_set(error, "%s has %zu numbers instead of %zu", name, row->count, wanted);
}

// Whether the file has the entry.
static bool look_up(Entries *entries, const char *name, size_t wanted, double *numbers) {
    Error *error = &entries->error;
    bool sound = !entries->failed, found = false;
    lines_mark(&entries->lines);
    for (char *line = NULL; sound && (sound = lines_next(&entries->lines, &line, error)) && line;) {
        const char *key = text_trim(strsep(&line, "=:"));
        if (!line || strcasecmp(key, name) != 0)
            continue;
        sound = (found ? error_set(error, "%s is given twice", name)
                       : read_numbers(&entries->row, line, name, wanted, numbers, error)) ||
                lines_blame(&entries->lines, error);
        found = true;
    }
    lines_rewind(&entries->lines);
    entries->failed = !sound;
    return found;
}

static bool open_entries(Entries *entries, const char *path, Error *error) {
    *entries = (Entries){.lines = {.source = &entries->source, .limit = TEXT_LIMIT_SMALL}};
    return source_open(&entries->source, path, error) || source_blame(path, error);
}

// A fault in the text goes before whatever was concluded without it.
static bool close_entries(Entries *entries, const char *path, bool sound, Error *error) {
    buffer_free(&entries->row.text);
    lines_free(&entries->lines);
    source_close(&entries->source);
    return (entries->failed ? error_repeat(error, &entries->error) : sound) ||
           source_blame(path, error);
}

static bool is_count(double number) {
    return number >= 0 && number <= IMAGE_MAX_SIDE && number == floor(number);
}

static bool set_size(const double *size, Calibration *calibration, Error *error) {
    if (!is_count(size[0]) || !is_count(size[1]))
        return error_set(error, "%gx%g is not an image size", size[0], size[1]);
    calibration->width = (size_t)size[0];
    calibration->height = (size_t)size[1];
    return true;
}

static bool from_middlebury(Entries *entries, const double *left, Calibration *calibration,
                            Error *error) {
    double right[9] = {0}, size[2] = {0}, baseline = 0;
    const bool has_right = look_up(entries, "cam1", COUNT_OF(right), right);
    double doffs = right[2] - left[2];
    if (!look_up(entries, "baseline", 1, &baseline))
        return error_set(error, "there is no baseline= line");
    if (!look_up(entries, "doffs", 1, &doffs) && !has_right)
        return error_set(error, "there is neither a doffs= nor a cam1= line");
    (void)look_up(entries, "width", 1, &size[0]);
    (void)look_up(entries, "height", 1, &size[1]);
    *calibration = (Calibration){
        .focal_x = left[0],
        .focal_y = left[4],
        .centre_x = left[2],
        .centre_y = left[5],
        .doffs = doffs,
        .baseline = baseline / MILLIMETRES_PER_METRE,
    };
    return set_size(size, calibration, error);
}

static bool from_kitti(Entries *entries, Cameras cameras, Calibration *calibration, Error *error) {
    static const char *const names[][2] = {
        {"P0", "P_rect_00"}, {"P1", "P_rect_01"}, {"P2", "P_rect_02"}, {"P3", "P_rect_03"}};
    double matrices[COUNT_OF(names)][PROJECTION_SIZE] = {{0}}, size[2] = {0};
    bool given[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        given[i] = look_up(entries, names[i][0], PROJECTION_SIZE, matrices[i]) ||
                   look_up(entries, names[i][1], PROJECTION_SIZE, matrices[i]);
    if (!given[0] && !given[1] && !given[2] && !given[3])
        return error_set(
            error,
            "not a calibration: it has neither Middlebury's cam0= nor KITTI's P2: or P_rect_02:");
    const bool colour = cameras == CAMERAS_AUTO ? given[2] || given[3] : cameras == CAMERAS_COLOUR;
    const int camera = colour ? 2 : 0;
    if (!given[camera] || !given[camera + 1])
        return error_set(error, "there is no projection matrix for camera %d",
                         camera + given[camera]);
    const double *left = matrices[camera], *right = matrices[camera + 1];
    (void)look_up(entries, camera == 0 ? "S_rect_00" : "S_rect_02", 2, size);
    *calibration = (Calibration){
        .focal_x = left[0],
        .focal_y = left[5],
        .centre_x = left[2],
        .centre_y = left[6],
        .doffs = right[2] - left[2],
        .baseline = left[0] > 0 ? (left[3] - right[3]) / left[0] : 0,
    };
    return set_size(size, calibration, error);
}

static bool interpret(Entries *entries, Cameras cameras, Calibration *calibration, Error *error) {
    double left[9] = {0};
    if (look_up(entries, "cam0", COUNT_OF(left), left)
            ? !from_middlebury(entries, left, calibration, error)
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
    Entries entries;
    return open_entries(&entries, path, error) &&
           close_entries(&entries, path, interpret(&entries, cameras, calibration, error), error);
}

static bool read_scene(Entries *entries, Scene *scene, Error *error) {
    double ndisp = 0, width = 0, isint = 0;
    if (!look_up(entries, "ndisp", 1, &ndisp) || ndisp == 0)
        return error_set(error, "no ndisp= line, so not a calib.txt of Middlebury");
    (void)look_up(entries, "width", 1, &width);
    (void)look_up(entries, "isint", 1, &isint);
    if (!is_count(ndisp) || !is_count(width))
        return error_set(error, "%s is not a whole number up to %d",
                         is_count(ndisp) ? "width" : "ndisp", IMAGE_MAX_SIDE);
    *scene = (Scene){(size_t)ndisp, (size_t)width, isint != 0};
    return true;
}

bool scene_read_file(const char *path, Scene *scene, Error *error) {
    Entries entries;
    return open_entries(&entries, path, error) &&
           close_entries(&entries, path, read_scene(&entries, scene, error), error);
}
