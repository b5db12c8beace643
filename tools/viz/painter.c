#include "tools/viz/painter.h"

#include "common/io/encode.h"
#include "tools/viz/error_map.h"
#include "tools/viz/field.h"

// Only decides what to draw, which depends on the items before. The drawing is spread over threads.
static bool compute(void *context, Item *item, Error *error) {
    Viz *viz = context;
    if (viz->settings.error)
        return true;
    size_t width = 0, height = 0;
    for (size_t i = 0; i < item->input_count; i++) {
        const Image *image = &item->inputs[i]->image;
        width += image->width;
        height = image->height > height ? image->height : height;
    }
    if (!image_reshape(&item->results[0], width, height, 3, SAMPLE_U8, error))
        return false;
    if (!viz->overlay && !viz->matches.rows.table)
        return scaler_choose(&viz->scaler, item, error);
    if (viz->matches.rows.table ? matches_mark(&viz->matches, item, error)
                                : overlay_mark(viz->overlay, item, error))
        return true;
    error->kind = ERROR_FATAL; // later pictures would be drawn with the wrong rows
    return false;
}

static bool paint(const Viz *viz, Item *item, Error *error) {
    Image *picture = &item->results[0];
    if (viz->settings.error)
        return error_map_draw(&viz->comparer, item, &viz->palette, picture, error);
    if (viz->overlay || viz->matches.rows.table) {
        for (size_t i = 0, left = 0; i < item->input_count; left += item->inputs[i++]->image.width)
            canvas_copy_frame(picture, left, &item->inputs[i]->image);
        canvas_draw_marks(picture, (const Mark *)item->records.data,
                          item->records.size / sizeof(Mark));
    } else {
        field_draw(&item->inputs[0]->image, *(const Scale *)item->records.data, &viz->palette,
                   picture);
    }
    return true;
}

static bool encode(const void *context, Item *item, Encoding *encoding, Error *error) {
    const Viz *viz = context;
    Image *picture = &item->results[0];
    if (!paint(viz, item, error))
        return false;
    if (viz->grey)
        mix_in_place(picture);
    return (encoding->format != FORMAT_Y4M ||
            encode_y4m_header(picture, viz->settings.fps, &encoding->header, error)) &&
           encode_picture(picture, encoding->format, &encoding->body, error);
}

void painter_attach(Viz *viz, Batch *batch) {
    palette_build(&viz->palette);
    batch->tool = viz;
    batch->worker.compute = compute;
    batch->encode = encode;
}
