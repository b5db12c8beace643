#include "tools/viz/canvas.h"

#include "common/base/grey_range.h"
#include "common/base/length.h"

#include <math.h>
#include <string.h>

static const float EDGE_WIDTH = 0.7F, EDGE_OPACITY = 0.4F;

typedef struct {
    const Image *canvas;
    double reach; // from the middle of the stroke to where a pixel's centre gets no ink
    float opacity;
    Colour colour;
} Pen;

// The pixels [first, end) of one axis.
typedef struct {
    size_t first, end;
} Span;

// NaN gives `least`.
static inline double clamp(double value, double least, double most) {
    return value > least ? (value < most ? value : most) : least;
}

float canvas_stroke(const Image *frame) {
    const float plain_side = 720;
    return fmaxf(1,
                 (float)(frame->width < frame->height ? frame->width : frame->height) / plain_side);
}

static void copy_row(const Image *frame, size_t y, GreyRange range, uint8_t *rgb) {
    const size_t count = frame->width, first = y * count * frame->channels;
    const bool plain = frame->type == SAMPLE_U8 && range.white == 255;
    if (plain && frame->channels == 3) {
        memcpy(rgb, image_row(frame, y), 3 * count);
    } else if (plain) {
        const uint8_t *greys = image_row(frame, y);
        for (size_t i = 0; i < count; i++)
            memset(rgb + 3 * i, greys[i], 3);
    } else {
        for (size_t i = 0; i < 3 * count; i++) {
            const float sample = image_datum(frame, first + (frame->channels == 3 ? i : i / 3));
            rgb[i] = (uint8_t)lrintf(grey_range_level(range, sample));
        }
    }
}

void canvas_copy_frame(const Image *canvas, size_t left, const Image *frame) {
    const GreyRange range = grey_range_of(frame, NULL);
    for (size_t y = 0; y < canvas->height; y++) {
        uint8_t *rgb = (uint8_t *)image_row(canvas, y) + 3 * left;
        if (y < frame->height)
            copy_row(frame, y, range, rgb);
        else
            memset(rgb, 0, 3 * frame->width);
    }
}

// The pixels whose centres lie in (least, most].
static Span span_of(double least, double most, size_t side) {
    return (Span){(size_t)clamp(least + 1, 0, (double)side),
                  (size_t)clamp(most + 1, 0, (double)side)};
}

static inline void ink(const Pen *pen, uint8_t *pixel, double distance) {
    const float cover = (float)clamp(pen->reach - distance, 0, 1) * pen->opacity;
    for (size_t channel = 0; channel < 3; channel++) {
        const float under = pixel[channel];
        pixel[channel] =
            (uint8_t)(under + cover * ((float)pen->colour.rgb[channel] - under) + 0.5F);
    }
}

static void draw_line(const Pen *pen, Point from, Point to) {
    if (from.y > to.y) {
        const Point top = to;
        to = from;
        from = top;
    }
    const double dx = (double)to.x - from.x, dy = (double)to.y - from.y, reach = pen->reach;
    const double square = dx * dx + dy * dy, per_square = square > 0 ? 1 / square : 0;
    const Span rows = span_of(from.y - reach, to.y + reach, pen->canvas->height);
    for (size_t y = rows.first; y < rows.end; y++) {
        // Only the part of the line within reach of this row is visited.
        const double down = (double)y - from.y;
        const double enters = dx * (dy > 0 ? clamp((down - reach) / dy, 0, 1) : 0);
        const double leaves = dx * (dy > 0 ? clamp((down + reach) / dy, 0, 1) : 1);
        const Span columns =
            span_of(from.x + (dx > 0 ? enters : leaves) - reach,
                    from.x + (dx > 0 ? leaves : enters) + reach, pen->canvas->width);
        uint8_t *row = image_row(pen->canvas, y);
        for (size_t x = columns.first; x < columns.end; x++) {
            const double across = (double)x - from.x;
            const double along = clamp((across * dx + down * dy) * per_square, 0, 1);
            const double off_x = across - along * dx, off_y = down - along * dy;
            ink(pen, row + 3 * x, length_of(off_x, off_y));
        }
    }
}

static double half_chord(double radius, double offset) {
    return radius > fabs(offset) ? sqrt(radius * radius - offset * offset) : 0;
}

static void draw_circle(const Pen *pen, Point centre, double radius) {
    const double outer = radius + pen->reach, inner = radius - pen->reach;
    const Span rows = span_of(centre.y - outer, centre.y + outer, pen->canvas->height);
    for (size_t y = rows.first; y < rows.end; y++) {
        const double down = (double)y - centre.y;
        const double far = half_chord(outer, down), near = half_chord(inner, down);
        const Span sides[] = {span_of(centre.x - far, centre.x - near, pen->canvas->width),
                              span_of(centre.x + near, centre.x + far, pen->canvas->width)};
        uint8_t *row = image_row(pen->canvas, y);
        for (size_t side = 0; side < COUNT_OF(sides); side++) {
            for (size_t x = sides[side].first; x < sides[side].end; x++) {
                const double across = (double)x - centre.x;
                ink(pen, row + 3 * x, fabs(length_of(across, down) - radius));
            }
        }
    }
}

static void draw_mark(const Pen *pen, const Mark *mark) {
    if (mark->shape == MARK_LINE)
        draw_line(pen, mark->from, mark->to);
    else
        draw_circle(pen, mark->from, mark->radius);
}

void canvas_draw_marks(const Image *canvas, const Mark *marks, size_t count) {
    // All edges come first, so that none cuts across another mark.
    for (size_t i = 0; i < count; i++) {
        const double reach = (marks[i].width + 1) / 2 + EDGE_WIDTH;
        draw_mark(&(Pen){canvas, reach, EDGE_OPACITY, {{0, 0, 0}}}, &marks[i]);
    }
    for (size_t i = 0; i < count; i++)
        draw_mark(&(Pen){canvas, (marks[i].width + 1) / 2, 1, marks[i].colour}, &marks[i]);
}
