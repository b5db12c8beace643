#include "tools/eval/comparison.h"

#include "common/base/path.h"
#include "common/cli/report.h"
#include "tools/eval/fill.h"

#include <math.h>

#define SETTING(member) .offset = offsetof(ComparisonSettings, member)

static const char *const MASK_KEEPS[] = {"nonzero", "white", "zero", NULL};
static const char *const HOLES[] = {"wrong", "fill", "apart", NULL};

const Option COMPARISON_OPTIONS[] = {
    {"mask", 'm', OPTION_PATH, SETTING(mask), .value = "MASK",
     .help = "leave out the pixels that are zero in this picture; or a folder with one named like "
             "each truth, or a template, in which %S and %P are the truth's stem and folder"},
    {"mask-keeps", 0, OPTION_CHOICE, SETTING(mask_keeps), .value = "PIXELS", .choices = MASK_KEEPS,
     .help = "what -m keeps: white is for Middlebury's visible pixels, zero for Sintel's"},
    {"exclude", 0, OPTION_PATH, SETTING(exclude), .value = "MASK",
     .help = "leave out the pixels that are not zero in this picture, folder or template"},
    {"holes", 0, OPTION_CHOICE, SETTING(holes), .value = "RULE", .choices = HOLES,
     .help = "unknown pixels of a result are wrong, are filled as by KITTI, or are counted apart "
             "as by Middlebury"},
    {"truth-scale", 0, OPTION_FLOAT, SETTING(truth_scale), .value = "STEPS", .least = 1e-3,
     .most = 65535,
     .help = "the truth is a grey picture of disparity, with so many steps a pixel and 0 for "
             "unknown"},
    {"enlarge", 0, OPTION_SWITCH, SETTING(enlarge),
     .help = "enlarge and multiply a result that is smaller than its truth by a whole factor"},
    {"max-disparity", 0, OPTION_FLOAT, SETTING(max_disparity), .value = "PIXELS", .least = 1,
     .most = 65535, .zero_word = "none", .help = "clip a result's disparities to 0 and this"},
    {"calibration", 'c', OPTION_PATH, SETTING(calibration), .value = "CALIB",
     .help = "Middlebury's calib.txt, or a template: clip disparities to 0 and its ndisp, and "
             "round them if it sets isint"},
    {0},
};

static bool check_operands(const Batch *batch, Error *error) {
    if (batch->invocation.list)
        return inputs_are_listed_pairs(batch->inputs) ||
               error_usage(error, "%s: each line must hold a result, a tab and its truth",
                           source_name(batch->invocation.list));
    return inputs_operand_count(batch->inputs) == 2 ||
           error_usage(error, "expected RESULT TRUTH (-h shows examples)");
}

bool comparer_configure(const Comparer *comparer, Batch *batch, Error *error) {
    const ComparisonSettings *settings = comparer->settings;
    const char *paths[] = {settings->mask, settings->exclude, settings->calibration};
    batch_set_content(batch, CONTENT_FIELD);
    if (settings->truth_scale > 0)
        batch->layout.readers[1] = frame_reader_for(CONTENT_COLOUR);
    batch->any_sizes = true;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const bool is_template = path_is_template(paths[i]);
        if (is_template && !batch_add_side_template(batch, paths[i], error))
            return false;
        batch_add_side_input(batch, is_template ? NULL : paths[i]);
        batch->shows_paths |= paths[i] && folder_exists(paths[i]); // a name picks the mask
        batch->parameters = hash_number(batch->parameters, is_template);
    }
    return check_operands(batch, error) && batch_check_stdin(batch, error);
}

bool comparer_open(Comparer *comparer, Error *error) {
    const ComparisonSettings *settings = comparer->settings;
    comparer->region = (Region){{{.path = settings->mask, .keeps = settings->mask_keeps},
                                 {.path = settings->exclude, .keeps = KEEP_ZERO}}};
    return region_open(&comparer->region, error) &&
           (!settings->calibration || path_is_template(settings->calibration) ||
            scene_read_file(settings->calibration, &comparer->scene, error));
}

void comparer_close(Comparer *comparer) {
    region_close(&comparer->region);
}

void comparer_suggest_scale(const Comparer *comparer, const char *path) {
    Image truth = {0};
    Error error;
    if (comparer->settings->truth_scale == 0 && path_is_regular_file(path) &&
        decode_file(path, CONTENT_GREY, &truth, &error) && truth.type == SAMPLE_U8)
        report_warning("%s: if it holds disparity, give its steps a pixel as --truth-scale", path);
    image_free(&truth);
}

static bool take_codes(const InputFrame *truth, Image *field, Error *error) {
    const Image *picture = &truth->image;
    if (picture->type == SAMPLE_F32)
        return error_set(error, "%s holds floats, which take no --truth-scale", truth->name);
    if (!image_reshape(field, picture->width, picture->height, 1, SAMPLE_F32, error))
        return false;
    for (size_t i = 0; i < image_sample_count(field); i++) {
        const float code = image_sample(picture, i * picture->channels);
        for (size_t channel = 1; channel < picture->channels; channel++)
            if (image_sample(picture, i * picture->channels + channel) != code)
                return error_set(error, "%s is in colour, but --truth-scale is for grey disparity",
                                 truth->name);
        ((float *)field->data)[i] = code > 0 ? code : INFINITY;
    }
    return true;
}

static bool check_shapes(const Image *result, const Image *truth, const char *truth_name,
                         bool enlarge, Error *error) {
    static const char *const kinds[] = {"disparity", "flow"};
    if (result->channels != truth->channels)
        return error_set(error, "holds %s, but %s holds %s", kinds[result->channels == 2],
                         truth_name, kinds[truth->channels == 2]);
    const size_t factor = truth->width / result->width;
    const bool divides =
        result->width * factor == truth->width && result->height * factor == truth->height;
    return (divides && (factor == 1 || enlarge)) ||
           error_set(error, "its size %zux%zu differs from the %zux%zu of %s%s", result->width,
                     result->height, truth->width, truth->height, truth_name,
                     divides   ? "; --enlarge compares them"
                     : enlarge ? ", and not by a whole factor"
                               : "");
}

static void enlarge(const Image *result, const Image *estimate) {
    const size_t factor = estimate->width / result->width, channels = result->channels;
    for (size_t y = 0; y < estimate->height; y++) {
        const float *from = image_row(result, y / factor);
        float *to = image_row(estimate, y);
        for (size_t x = 0; x < result->width; x++, from += channels)
            for (size_t copy = 0; copy < factor; copy++)
                for (size_t channel = 0; channel < channels; channel++)
                    *to++ = (float)factor * from[channel];
    }
}

static bool find_scene(const Comparer *comparer, const NameParts *item, Scene *scene,
                       Error *error) {
    *scene = comparer->scene;
    if (!comparer->settings->calibration || scene->disparities > 0)
        return true;
    Buffer path = {0};
    const bool ok = template_expand(comparer->settings->calibration, item, &path, error) &&
                    scene_read_file((const char *)path.data, scene, error);
    buffer_free(&path);
    return ok;
}

static bool clip_disparity(const Comparer *comparer, const NameParts *item, size_t result_width,
                           const Image *estimate, Error *error) {
    Scene scene;
    if (!find_scene(comparer, item, &scene, error))
        return false;
    const double width = (double)estimate->width, given = comparer->settings->max_disparity;
    double most = given > 0 ? given * width / (double)result_width : INFINITY;
    if (scene.disparities > 0)
        most = fmin(most, (double)scene.disparities * width /
                              (double)(scene.width > 0 ? scene.width : result_width));
    float *values = estimate->data;
    for (size_t i = 0; most < INFINITY && i < image_sample_count(estimate); i++) {
        if (values[i] == INFINITY)
            continue;
        const float clipped = values[i] < 0 ? 0 : values[i] > most ? (float)most : values[i];
        values[i] = scene.whole_pixels ? roundf(clipped) : clipped;
    }
    return true;
}

// `states` holds the region, if there is one.
static bool classify(Comparison *comparison, Error *error) {
    const Image *estimate = &comparison->estimate;
    const bool masked = comparison->states.data != NULL;
    if (!masked &&
        !image_reshape(&comparison->states, estimate->width, estimate->height, 1, SAMPLE_U8, error))
        return false;
    uint8_t *states = comparison->states.data;
    for (size_t i = 0; i < estimate->width * estimate->height; i++) {
        const size_t at = i * estimate->channels;
        if ((masked && !states[i]) || comparison->truth[at] == INFINITY)
            states[i] = PIXEL_LEFT_OUT;
        else
            states[i] = ((const float *)estimate->data)[at] < INFINITY ? PIXEL_KNOWN : PIXEL_HOLE;
    }
    return true;
}

bool comparison_make(const Comparer *comparer, const Item *item, Comparison *comparison,
                     Error *error) {
    const ComparisonSettings *settings = comparer->settings;
    const Image *result = &item->inputs[0]->image, *truth = &item->inputs[1]->image;
    const NameParts parts = comparison_name_parts(item);
    *comparison =
        (Comparison){.truth_steps = settings->truth_scale > 0 ? settings->truth_scale : 1};
    if (settings->truth_scale > 0) {
        if (!take_codes(item->inputs[1], &comparison->truth_codes, error))
            return false;
        truth = &comparison->truth_codes;
    }
    comparison->truth = truth->data;
    Image *estimate = &comparison->estimate;
    if (!check_shapes(result, truth, item->inputs[1]->name, settings->enlarge, error) ||
        !image_reshape(estimate, truth->width, truth->height, truth->channels, SAMPLE_F32, error))
        return false;
    enlarge(result, estimate);
    if ((truth->channels == 1 &&
         !clip_disparity(comparer, &parts, result->width, estimate, error)) ||
        !region_read(&comparer->region, &parts, truth, &comparison->states, error) ||
        !classify(comparison, error))
        return false;
    fill_holes(estimate);
    return true;
}

void comparison_free(Comparison *comparison) {
    image_free(&comparison->estimate);
    image_free(&comparison->states);
    image_free(&comparison->truth_codes);
}
