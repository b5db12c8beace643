// Point lists, tables, and the files that describe cameras.
#include "common/io/calibration.h"
#include "common/io/keypoints.h"
#include "common/io/reader.h"
#include "tests/fuzz/fuzz.h"
#include "tools/viz/matches.h"
#include "tools/viz/rows.h"

#include <math.h>

enum { MOST_FRAMES = 200 }; // one row can stand for many blank frames

static void add_floats(Outcome *outcome, const Buffer *floats) {
    for (size_t i = 0; i < floats->size / sizeof(float); i++)
        CHECK(isfinite(((const float *)floats->data)[i]), "number %zu is not finite", i);
    outcome_add(outcome, floats->data, floats->size);
}

static void read_points(const char *path, Outcome *outcome) {
    Buffer points = {0}, poses = {0};
    PointNotes notes = {.poses = &poses};
    if (outcome_step(outcome, points_read_with_notes(path, &points, &notes, &outcome->error))) {
        CHECK(poses.size == 0 || poses.size / sizeof(PointPose) == points.size / sizeof(Point),
              "some points have no pose");
        add_floats(outcome, &points);
        add_floats(outcome, &poses);
    }
    buffer_free(&points);
    buffer_free(&poses);
}

static void read_positions(const char *path, Outcome *outcome) {
    Buffer points = {0};
    if (outcome_step(outcome, points_read_file(path, &points, &outcome->error)))
        add_floats(outcome, &points);
    buffer_free(&points);
}

void fuzz_points(const uint8_t *data, size_t size) {
    fuzz_parse(read_points, data, size);
    (void)fuzz_parse_again(read_positions);
}

static void add_keypoints(Outcome *outcome, const Keypoints *points) {
    CHECK(points->type && points->places.size == points->count * sizeof(Point) &&
              points->descriptors.size == points->count * points->descriptor_size,
          "%zu points do not match their storage", points->count);
    add_floats(outcome, &points->places);
    outcome_add(outcome, points->descriptors.data, points->descriptors.size);
}

static void read_keypoints(const char *path, bool surveys, Outcome *outcome) {
    Error *error = &outcome->error;
    Reader *file = reader_open(path, error);
    KeypointReader reader = {.from_zero = surveys};
    Keypoints points = {0};
    bool sound = outcome_step(outcome, file != NULL), several = false;
    if (sound && surveys)
        sound =
            outcome_step(outcome, keypoints_survey(&reader, reader_source(file), &several, error));
    for (int frame = 0; sound && frame < MOST_FRAMES && !keypoints_at_end(&reader); frame++) {
        sound = outcome_step(outcome, keypoints_next(&reader, reader_source(file), &points, error));
        CHECK(sound || keypoints_at_end(&reader), "a failed reader goes on");
        if (sound)
            add_keypoints(outcome, &points);
    }
    keypoints_free(&points);
    keypoints_close(&reader);
    reader_close(file);
}

static void read_keypoint_frames(const char *path, Outcome *outcome) {
    read_keypoints(path, false, outcome);
}

static void survey_keypoint_frames(const char *path, Outcome *outcome) {
    read_keypoints(path, true, outcome);
}

static void read_single_keypoints(const char *path, Outcome *outcome) {
    Keypoints points = {0};
    if (outcome_step(outcome, keypoints_read_single(path, &points, &outcome->error)))
        add_keypoints(outcome, &points);
    keypoints_free(&points);
}

static bool take_rows(Table *table, Outcome *outcome) {
    Rows rows;
    Buffer taken = {0};
    bool sound = rows_start(&rows, table, &outcome->error);
    for (size_t step = 0, frame = 0; sound && rows.has_next && step < MOST_FRAMES; step++) {
        sound = rows_take_frame(&rows, frame, &taken, &outcome->error);
        frame = rows_restart(&rows) ? 0 : frame + 1;
    }
    for (size_t i = 0; i < taken.size / sizeof(Row); i++)
        outcome_add(outcome, &((const Row *)taken.data)[i].place, sizeof(Point));
    buffer_free(&taken);
    return sound && rows_check_end(&rows, MOST_FRAMES, &outcome->error);
}

static bool mark_matches(Table *table, Outcome *outcome) {
    static const Palette palette;
    static const Input picture = {.image = {.width = 64, .height = 48}};
    MatchTable matches;
    Item item = {.inputs = {&picture, &picture}};
    bool sound = matches_start(&matches, table, "table", &palette, &outcome->error);
    for (; sound && matches.has_row && item.index < MOST_FRAMES; item.index++)
        sound = matches_mark(&matches, &item, &outcome->error);
    for (size_t i = 0; i < item.records.size / sizeof(Mark); i++)
        outcome_add(outcome, &((const Mark *)item.records.data)[i].from, sizeof(Point));
    buffer_free(&item.records);
    return sound && matches_check_end(&matches, &outcome->error);
}

static void read_table_to_draw(const char *path, Outcome *outcome) {
    Reader *file = reader_open(path, &outcome->error);
    Table table = {0};
    outcome_step(outcome,
                 file && table_start(&table, reader_source(file), &outcome->error) &&
                     (table_holds_matches(&table) ? mark_matches : take_rows)(&table, outcome));
    table_free(&table);
    reader_close(file);
}

void fuzz_tables(const uint8_t *data, size_t size) {
    fuzz_parse(read_table_to_draw, data, size);
    fuzz_parse(read_keypoint_frames, data, size);
    (void)fuzz_parse_again(survey_keypoint_frames);
    (void)fuzz_parse_again(read_single_keypoints);
}

static void read_calibration(const char *path, Cameras cameras, Outcome *outcome) {
    Calibration found;
    if (!outcome_step(outcome, calibration_read_file(path, cameras, &found, &outcome->error)))
        return;
    const double numbers[] = {found.focal_x,  found.focal_y,  found.baseline,
                              found.centre_x, found.centre_y, found.doffs};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        CHECK(isfinite(numbers[i]), "number %zu is %g", i, numbers[i]);
    CHECK(found.focal_x > 0 && found.focal_y > 0 && found.baseline > 0, "the geometry is flat");
    CHECK(found.width <= IMAGE_MAX_SIDE && found.height <= IMAGE_MAX_SIDE, "the size is %zux%zu",
          found.width, found.height);
    outcome_add(outcome, numbers, sizeof numbers);
}

static void read_any_cameras(const char *path, Outcome *outcome) {
    read_calibration(path, CAMERAS_AUTO, outcome);
}

static void read_named_cameras(const char *path, Outcome *outcome) {
    read_calibration(path, CAMERAS_COLOUR, outcome);
    read_calibration(path, CAMERAS_GREY, outcome);
}

void fuzz_geometry(const uint8_t *data, size_t size) {
    fuzz_parse(read_any_cameras, data, size);
    (void)fuzz_parse_again(read_named_cameras);
}
