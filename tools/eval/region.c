#include "tools/eval/region.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

bool path_is_template(const char *path) {
    return path && strchr(path, '%') && access(path, F_OK) != 0;
}

static bool open_mask(RegionMask *mask, Error *error) {
    if (!mask->path || path_is_template(mask->path))
        return true;
    if (!folder_exists(mask->path))
        return decode_file(mask->path, CONTENT_MASK, &mask->common, error);
    const FrameReader reader = frame_reader_for(CONTENT_MASK);
    return stem_index_open(&mask->folder, mask->path, &reader, error);
}

bool region_open(Region *region, Error *error) {
    return open_mask(&region->masks[0], error) && open_mask(&region->masks[1], error);
}

void region_close(Region *region) {
    for (size_t i = 0; i < COUNT_OF(region->masks); i++) {
        image_free(&region->masks[i].common);
        stem_index_free(&region->masks[i].folder);
    }
}

static bool find_own_mask(const RegionMask *mask, const NameParts *item, Buffer *name,
                          Error *error) {
    if (!mask->folder.by_stem)
        return template_expand(mask->path, item, name, error);
    return stem_index_find(&mask->folder, item->partner_path, name, error) &&
           (name->size > 0 || error_set(error, "%s has no mask named like %s", mask->path,
                                        source_name(item->partner_path)));
}

static void leave_out(const Image *picture, MaskKeeps keeps, uint8_t *kept) {
    for (size_t i = 0; i < picture->width * picture->height; i++) {
        bool zero = true, white = true;
        for (size_t channel = 0; channel < picture->channels; channel++) {
            const float sample = image_sample(picture, i * picture->channels + channel);
            zero &= sample == 0;
            white &= sample >= picture->white;
        }
        kept[i] &= keeps == KEEP_WHITE ? white : zero == (keeps == KEEP_ZERO);
    }
}

static bool apply_picture(const Image *picture, const char *path, MaskKeeps keeps,
                          const Image *truth, Image *kept, Error *error) {
    const Image *model = truth ? truth : kept->data ? kept : picture;
    if (picture->width != model->width || picture->height != model->height)
        return error_set(error, "the mask %s is %zux%zu, but the %s is %zux%zu", source_name(path),
                         picture->width, picture->height, truth ? "truth" : "other mask",
                         model->width, model->height);
    if (!kept->data) {
        if (!image_reshape(kept, picture->width, picture->height, 1, SAMPLE_U8, error))
            return false;
        memset(kept->data, 1, image_byte_count(kept));
    }
    leave_out(picture, keeps, kept->data);
    return true;
}

static bool apply_mask(const RegionMask *mask, const NameParts *item, const Image *truth,
                       Image *kept, Error *error) {
    if (!mask->path)
        return true;
    if (mask->common.data)
        return apply_picture(&mask->common, mask->path, mask->keeps, truth, kept, error);
    Buffer name = {0};
    Image picture = {0};
    const bool ok =
        find_own_mask(mask, item, &name, error) &&
        decode_file((const char *)name.data, CONTENT_MASK, &picture, error) &&
        apply_picture(&picture, (const char *)name.data, mask->keeps, truth, kept, error);
    image_free(&picture);
    buffer_free(&name);
    return ok;
}

bool region_read(const Region *region, const NameParts *item, const Image *truth, Image *kept,
                 Error *error) {
    return apply_mask(&region->masks[0], item, truth, kept, error) &&
           apply_mask(&region->masks[1], item, truth, kept, error);
}

bool nearest_pixel(const Image *image, Point point, size_t *pixel, Error *error) {
    const double x = floor(point.x + 0.5), y = floor(point.y + 0.5);
    if (!(x >= 0 && x < (double)image->width && y >= 0 && y < (double)image->height))
        return error_set(error, "the point (%g, %g) lies outside its truth or mask of %zux%zu",
                         point.x, point.y, image->width, image->height);
    *pixel = (size_t)y * image->width + (size_t)x;
    return true;
}
