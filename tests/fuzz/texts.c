// Point lists, tables, and the files that describe cameras and scenes.
#include "common/io/calibration.h"
#include "common/io/decode.h"
#include "common/io/homography.h"
#include "common/io/keypoints.h"
#include "common/io/match_rows.h"
#include "common/io/scene.h"
#include "tests/fuzz/fuzz.h"
#include "tools/eval/tracks.h"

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
    if (outcome_step(outcome, points_read_file(path, &points, &notes, &outcome->error))) {
        CHECK(poses.size == 0 || poses.size / sizeof(PointPose) == points.size / sizeof(Point),
              "some points have no pose");
        add_floats(outcome, &points);
        add_floats(outcome, &poses);
    }
    buffer_free(&points);
    buffer_free(&poses);
}

// As cv-convert does.
static void read_positions(const char *path, Outcome *outcome) {
    Error *error = &outcome->error;
    Reader *reader = reader_open(path, error);
    Packet packet = {0};
    Image points = {0};
    if (reader)
        reader_expect_points(reader);
    if (outcome_step(outcome, reader && reader_next(reader, &packet, error) &&
                                  decode_packet(&packet, CONTENT_POINTS, &points, error))) {
        CHECK(reader_at_end(reader), "a list has a second frame");
        add_floats(outcome, &(Buffer){.data = points.data, .size = image_byte_count(&points)});
    }
    reader_close(reader);
    buffer_free(&packet.bytes);
    image_free(&points);
}

void fuzz_points(const uint8_t *data, size_t size) {
    fuzz_parse(read_points, data, size);
    fuzz_parse(read_positions, data, size);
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
    PointRows rows;
    Buffer taken = {0};
    bool sound = point_rows_start(&rows, table, &outcome->error);
    for (size_t step = 0, frame = 0; sound && rows.has_next && step < MOST_FRAMES; step++) {
        sound = point_rows_take_frame(&rows, frame, &taken, &outcome->error);
        frame = point_rows_restart(&rows) ? 0 : frame + 1;
    }
    for (size_t i = 0; i < taken.size / sizeof(PointRow); i++)
        outcome_add(outcome, &((const PointRow *)taken.data)[i].place, sizeof(Point));
    buffer_free(&taken);
    return sound && point_rows_check_end(&rows, MOST_FRAMES, &outcome->error);
}

static bool take_matches(Table *table, Outcome *outcome) {
    MatchRows rows;
    bool sound = match_rows_start(&rows, table, &outcome->error);
    for (Point ends[2]; sound && rows.has_row && rows.row_pair < MOST_FRAMES;) {
        sound = match_rows_get(&rows, &ends[0], &ends[1], &outcome->error) &&
                match_rows_advance(&rows, &outcome->error);
        outcome_add(outcome, ends, sound ? sizeof ends : 0);
    }
    return sound && match_rows_check_end(&rows, "pictures", &outcome->error);
}

// A row's position picks a pixel of the truth.
static bool score_tracks(Table *table, Outcome *outcome) {
    static float vectors[3][4][2];
    const Image flow = {
        .width = 4, .height = 3, .channels = 2, .type = SAMPLE_F32, .data = vectors};
    Tracks tracks;
    Tally tally = {0};
    bool sound = tracks_start(&tracks, table, &outcome->error);
    while (sound && tracks.rows.has_next && tracks.steps < MOST_FRAMES)
        sound = tracks_score_step(&tracks, &flow, &(Image){0}, &(Thresholds){0}, &tally,
                                  &outcome->error);
    sound = sound && tracks_check_end(&tracks, &outcome->error);
    tracks_free(&tracks);
    CHECK(tally.known <= tally.samples && isfinite(tally.error_sum), "the tally is unsound");
    outcome_add(outcome, &tally, sizeof tally);
    return sound;
}

static void read_table(const char *path, bool scores, Outcome *outcome) {
    Reader *file = reader_open(path, &outcome->error);
    Table table = {0};
    outcome_step(outcome,
                 file && table_start(&table, reader_source(file), &outcome->error) &&
                     (table_holds_matches(&table)            ? take_matches
                      : scores && table_holds_tracks(&table) ? score_tracks
                                                             : take_rows)(&table, outcome));
    table_free(&table);
    reader_close(file);
}

static void read_table_to_draw(const char *path, Outcome *outcome) {
    read_table(path, false, outcome);
}

static void read_table_to_score(const char *path, Outcome *outcome) {
    read_table(path, true, outcome);
}

void fuzz_tables(const uint8_t *data, size_t size) {
    fuzz_parse(read_table_to_score, data, size);
    (void)fuzz_parse_again(read_table_to_draw);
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

static void read_homography(const char *path, Outcome *outcome) {
    Homography found;
    if (!outcome_step(outcome, homography_read_file(path, &found, &outcome->error)))
        return;
    for (size_t i = 0; i < COUNT_OF(found.m); i++)
        CHECK(isfinite(found.m[i]), "entry %zu is %g", i, found.m[i]);
    outcome_add(outcome, found.m, sizeof found.m);
}

static void read_scene(const char *path, Outcome *outcome) {
    Scene found;
    if (!outcome_step(outcome, scene_read_file(path, &found, &outcome->error)))
        return;
    CHECK(found.disparities > 0, "a scene has no disparities");
    const size_t numbers[] = {found.disparities, found.width, found.whole_pixels};
    outcome_add(outcome, numbers, sizeof numbers);
}

void fuzz_geometry(const uint8_t *data, size_t size) {
    fuzz_parse(read_any_cameras, data, size);
    (void)fuzz_parse_again(read_named_cameras);
    fuzz_parse(read_homography, data, size);
    fuzz_parse(read_scene, data, size);
}
