// Point lists, tables, and the files that describe cameras and scenes.
#include "common/io/decode.h"
#include "common/io/text/calibration.h"
#include "common/io/text/homography.h"
#include "common/io/text/keypoints.h"
#include "common/io/text/table_rows.h"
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

static void add_keypoints(Outcome *outcome, const Buffer *frame) {
    const Keypoints *points = (const Keypoints *)frame->data;
    const size_t places = points->count * sizeof(Point);
    CHECK(*keypoints_type(points) &&
              frame->size == sizeof *points + places + points->count * points->descriptor_size,
          "%zu points do not match their storage", points->count);
    add_floats(outcome, &(Buffer){.data = frame->data + sizeof *points, .size = places});
    outcome_add(outcome, frame->data, frame->size);
}

// Parses every `stride`th frame, and passes the rest.
static void read_keypoints(const char *path, int stride, Outcome *outcome) {
    Error *error = &outcome->error;
    Reader *file = reader_open(path, error);
    KeypointReader *reader = file ? keypoints_open(reader_source(file), error) : NULL;
    Buffer points = {0};
    bool sound = outcome_step(outcome, reader != NULL);
    for (int frame = 1; sound && frame < MOST_FRAMES && !keypoints_at_end(reader); frame++) {
        sound =
            outcome_step(outcome, keypoints_next(reader, frame % stride ? NULL : &points, error));
        if (sound && frame % stride == 0)
            add_keypoints(outcome, &points);
    }
    buffer_free(&points);
    keypoints_close(reader);
    reader_close(file);
}

static void read_keypoint_frames(const char *path, Outcome *outcome) {
    read_keypoints(path, 1, outcome);
}

static void skip_keypoint_frames(const char *path, Outcome *outcome) {
    read_keypoints(path, 2, outcome);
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
    return sound && match_rows_check_end(&rows, &outcome->error);
}

static void read_table_to_draw(const char *path, Outcome *outcome) {
    Reader *file = reader_open(path, &outcome->error);
    Table table = {0};
    outcome_step(outcome,
                 file && table_start(&table, reader_source(file), &outcome->error) &&
                     (table_holds_matches(&table) ? take_matches : take_rows)(&table, outcome));
    table_free(&table);
    reader_close(file);
}

// A row's position picks a pixel of the truth.
static void score_tracks(const char *path, Outcome *outcome) {
    static float vectors[3][4][2];
    const Image flow = {
        .width = 4, .height = 3, .channels = 2, .type = SAMPLE_F32, .data = vectors};
    FrameStream stream = {0};
    Packet step = {0};
    Tally tally = {0};
    bool sound = true;
    frame_stream_open(&stream, &TRACK_READER, path, NULL);
    while (sound && !frame_stream_is_over(&stream) && stream.next < MOST_FRAMES)
        sound =
            frame_stream_next(&stream, &step)
                ? tracks_score(&step, &flow, &(Image){0}, &(Thresholds){0}, &tally, &outcome->error)
                : error_repeat(&outcome->error, &stream.error);
    outcome_step(outcome, sound);
    frame_stream_close(&stream);
    buffer_free(&step.bytes);
    CHECK(tally.known <= tally.samples && isfinite(tally.error_sum), "the tally is unsound");
    outcome_add(outcome, &tally, sizeof tally);
}

void fuzz_tables(const uint8_t *data, size_t size) {
    fuzz_parse(score_tracks, data, size);
    fuzz_parse(read_table_to_draw, data, size);
    fuzz_parse(read_keypoint_frames, data, size);
    (void)fuzz_parse_again(skip_keypoint_frames);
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
    Homography found = {0};
    Reader *file = reader_open(path, &outcome->error);
    const bool sound = file && homography_read(reader_source(file), &found, &outcome->error);
    reader_close(file);
    if (!outcome_step(outcome, sound))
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
