#include "tools/viz/overlay.h"

#include "common/base/length.h"
#include "common/base/memory.h"

#include <math.h>
#include <stdlib.h>

#define NO_ROW SIZE_MAX

// Sizes in strokes.
static const float DOT_WIDTH = 4.5F, KEYPOINT_WIDTH = 1.2F, CROSS_ARM = 3;
static const float TAIL_ROOT_WIDTH = 2, TAIL_TIP_WIDTH = 0.6F, SHORTEST_PIECE = 1.5F;

typedef struct {
    Buffer rows;    // of tracks, sorted by id
    Buffer earlier; // for each of them, the size_t index of its row in the frame before, or NO_ROW
} FrameRows;

struct Overlay {
    const char *name;
    const Palette *palette;
    PointRows rows;
    size_t items_read;  // including those left out
    size_t frames_read; // since the table last counted from 0
    size_t kept;
    bool has_one_picture;
    FrameRows recent[]; // the last `kept` frames, in a ring
};

typedef struct {
    Buffer *marks;
    float stroke;
    Colour colour;
} Brush;

Overlay *overlay_create(Table *table, const char *name, size_t tail, const Palette *palette,
                        Error *error) {
    Overlay *overlay = memory_allocate(1, sizeof(Overlay) + (tail + 1) * sizeof(FrameRows), error);
    if (!overlay)
        return NULL;
    overlay->name = name;
    overlay->palette = palette;
    if (!point_rows_start(&overlay->rows, table, error)) {
        error_prefix(error, name);
        overlay_destroy(overlay);
        return NULL;
    }
    overlay->kept = overlay->rows.holds_tracks ? tail + 1 : 1;
    return overlay;
}

void overlay_destroy(Overlay *overlay) {
    if (!overlay)
        return;
    for (size_t i = 0; i < overlay->kept; i++) {
        buffer_free(&overlay->recent[i].rows);
        buffer_free(&overlay->recent[i].earlier);
    }
    free(overlay);
}

static size_t row_count(const FrameRows *frame) {
    return frame->rows.size / sizeof(PointRow);
}

static const PointRow *row_at(const FrameRows *frame, size_t index) {
    return (const PointRow *)frame->rows.data + index;
}

// The frame read `age` frames before the last.
static const FrameRows *frame_of_age(const Overlay *overlay, size_t age) {
    return &overlay->recent[(overlay->frames_read - 1 - age) % overlay->kept];
}

static bool link_tracks(FrameRows *frame, const FrameRows *before, Error *error) {
    if (row_count(frame) > 0)
        qsort(frame->rows.data, row_count(frame), sizeof(PointRow), point_rows_compare_labels);
    const size_t candidates = before ? row_count(before) : 0;
    for (size_t i = 0, at = 0; i < row_count(frame); i++) {
        const PointRow *row = row_at(frame, i);
        while (at < candidates && row_at(before, at)->label < row->label)
            at++;
        const bool goes_on =
            at < candidates && row_at(before, at)->label == row->label && row->state != STATE_NEW;
        if (!buffer_append(&frame->earlier, &(size_t){goes_on ? at : NO_ROW}, sizeof at, error))
            return false;
    }
    return true;
}

static bool read_frame(Overlay *overlay, Error *error) {
    const size_t number = overlay->frames_read++;
    FrameRows *frame = &overlay->recent[number % overlay->kept];
    frame->rows.size = frame->earlier.size = 0;
    if (!point_rows_take_frame(&overlay->rows, number, &frame->rows, error))
        return false;
    return overlay->kept == 1 ||
           link_tracks(frame, number > 0 ? frame_of_age(overlay, 1) : NULL, error);
}

bool overlay_starts_late(const Overlay *overlay) {
    return overlay->rows.has_next && overlay->rows.next.frame > 0;
}

void overlay_expect_one_picture(Overlay *overlay) {
    overlay->has_one_picture = true;
}

// The table of one image keeps the number that the image had in its run.
static bool read_only_frame(Overlay *overlay, Error *error) {
    overlay->frames_read = overlay->rows.next.frame;
    return read_frame(overlay, error) && point_rows_check_end(&overlay->rows, 1, error);
}

static bool read_through(Overlay *overlay, const Item *item, Error *error) {
    if (overlay->has_one_picture)
        return read_only_frame(overlay, error);
    for (; overlay->items_read <= item->index; overlay->items_read++) {
        const bool starts_sequence = overlay->items_read == item->index - item->position;
        if (starts_sequence && point_rows_restart(&overlay->rows))
            overlay->frames_read = 0;
        if (!read_frame(overlay, error))
            return false;
    }
    return true;
}

static bool add_line(const Brush *brush, Point from, Point to, float width, Error *error) {
    const Mark mark = {MARK_LINE, from, to, 0, width * brush->stroke, brush->colour};
    return buffer_append(brush->marks, &mark, sizeof mark, error);
}

static bool add_keypoint(const Brush *brush, const PointRow *row, Error *error) {
    const Point centre = row->place;
    const float radius = row->size / 2, radians = row->angle * (float)(M_PI / 180);
    if (radius <= 0)
        return add_line(brush, centre, centre, DOT_WIDTH, error);
    const Mark circle = {MARK_CIRCLE,  centre, centre, radius, KEYPOINT_WIDTH * brush->stroke,
                         brush->colour};
    const Point tip = {centre.x + radius * cosf(radians), centre.y + radius * sinf(radians)};
    return buffer_append(brush->marks, &circle, sizeof circle, error) &&
           add_line(brush, centre, isnan(radians) ? centre : tip, KEYPOINT_WIDTH, error);
}

// Steps too short to see are joined, since ink laid many times on one spot loses its soft edge.
static bool add_tail(const Overlay *overlay, const Brush *brush, size_t index, Error *error) {
    Point from = row_at(frame_of_age(overlay, 0), index)->place;
    for (size_t age = 1; age < overlay->kept; age++) {
        index = ((const size_t *)frame_of_age(overlay, age - 1)->earlier.data)[index];
        if (index == NO_ROW)
            break;
        const Point to = row_at(frame_of_age(overlay, age), index)->place;
        if (length_of(to.x - from.x, to.y - from.y) < SHORTEST_PIECE * brush->stroke)
            continue;
        const float faded = (float)age / (float)overlay->kept;
        if (!add_line(brush, from, to, TAIL_ROOT_WIDTH + (TAIL_TIP_WIDTH - TAIL_ROOT_WIDTH) * faded,
                      error))
            return false;
        from = to;
    }
    return true;
}

static bool add_head(const Brush *brush, const PointRow *row, Error *error) {
    const float x = row->place.x, y = row->place.y, arm = CROSS_ARM * brush->stroke;
    if (row->state != STATE_ENDED)
        return add_line(brush, row->place, row->place, DOT_WIDTH, error);
    return add_line(brush, (Point){x - arm, y - arm}, (Point){x + arm, y + arm}, KEYPOINT_WIDTH,
                    error) &&
           add_line(brush, (Point){x - arm, y + arm}, (Point){x + arm, y - arm}, KEYPOINT_WIDTH,
                    error);
}

bool overlay_mark(Overlay *overlay, Item *item, Error *error) {
    if (!read_through(overlay, item, error))
        return error_blame(error, overlay->name);
    Brush brush = {.marks = &item->records, .stroke = canvas_stroke(&item->inputs[0]->image)};
    const FrameRows *frame = frame_of_age(overlay, 0);
    // Backwards, so that the strongest keypoints lie on top.
    for (size_t i = row_count(frame); i-- > 0;) {
        const PointRow *row = row_at(frame, i);
        brush.colour = overlay->palette->marks[row->label % MARK_COLOURS];
        if (!(overlay->rows.holds_tracks
                  ? add_tail(overlay, &brush, i, error) && add_head(&brush, row, error)
                  : add_keypoint(&brush, row, error)))
            return false;
    }
    return true;
}

bool overlay_check_end(const Overlay *overlay, Error *error) {
    return point_rows_check_end(&overlay->rows, overlay->frames_read, error) ||
           error_blame(error, overlay->name);
}
