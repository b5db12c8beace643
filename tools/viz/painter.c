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
    // Later items get here before the run has stopped, and would be drawn with the wrong rows.
    if (viz->table_failed)
        return error_set(error, "its table failed at an earlier picture");
    viz->table_failed = viz->matches.rows.table ? !matches_mark(&viz->matches, item, error)
                                                : !overlay_mark(viz->overlay, item, error);
    item->ends_run = viz->table_failed;
    return !viz->table_failed;
}

static bool paint_in_colour(const Viz *viz, Item *item, Error *error) {
    Image *picture = &item->results[0];
    if (viz->settings.error)
        return error_map_draw(&viz->comparer, item, &viz->palette, picture, error);
    if (viz->overlay || viz->matches.rows.table) {
        for (size_t i = 0, left = 0; i < item->input_count; left += item->inputs[i++]->image.width)
            canvas_copy_frame(picture, left, &item->inputs[i]->image, item->inputs[i]->white);
        canvas_draw_marks(picture, (const Mark *)item->records.data,
                          item->records.size / sizeof(Mark));
    } else {
        field_draw(&item->inputs[0]->image, *(const Scale *)item->records.data, &viz->palette,
                   picture);
    }
    return true;
}

static bool paint(const void *context, Item *item, Error *error) {
    const Viz *viz = context;
    if (!paint_in_colour(viz, item, error))
        return false;
    if (viz->grey)
        mix_in_place(&item->results[0]);
    return true;
}

static bool encode(const void *context, const Item *item, Encoding *encoding, Error *error) {
    const Viz *viz = context;
    const Image *picture = &item->results[0];
    return (encoding->format != FORMAT_Y4M ||
            encode_y4m_header(picture, viz->settings.fps, &encoding->header, error)) &&
           encode_picture(picture, encoding->format, &encoding->body, error);
}

void painter_attach(Viz *viz, Pipeline *pipeline) {
    palette_build(&viz->palette);
    pipeline->tool = viz;
    pipeline->compute = compute;
    pipeline->finish = paint;
    pipeline->encode = encode;
}
