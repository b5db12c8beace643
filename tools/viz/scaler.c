#include "tools/viz/scaler.h"

#include "common/base/text.h"
#include "common/cli/report.h"

#include <math.h>
#include <string.h>

static bool parse_bound(const char *option, const char *text, float *bound, Error *error) {
    const double largest = 1e9;
    double value = NAN;
    if (strcmp(text, "auto") != 0 && !(text_parse_number(text, &value) && fabs(value) <= largest))
        return error_set(error, "%s: '%s' is not a number of pixels, or auto", option, text);
    *bound = (float)value;
    return true;
}

bool scaler_start(Scaler *scaler, const char *least, const char *most, Error *error) {
    *scaler = (Scaler){0};
    Scale *given = &scaler->given;
    if (!parse_bound("--max", most, &given->most, error) ||
        !parse_bound("--min", least, &given->least, error))
        return false;
    if (isnan(given->least) && !isnan(given->most))
        given->least = 0;
    return !(given->most <= given->least) ||
           error_set(error, "--max: %g is not above --min, which is %g", given->most, given->least);
}

static bool settle_scale(Scaler *scaler, const InputFrame *input, Error *error) {
    const bool is_flow = input->image.channels == 2;
    Scale *scale = &scaler->scale;
    *scale = scaler->given;
    scaler->settled = true;
    if (isnan(scale->most) && !scale_find(&input->image, scale, &scaler->settled, error))
        return false;
    if (!is_flow && isnan(scaler->given.most) && !isnan(scaler->given.least))
        *scale = (Scale){scaler->given.least, fmaxf(scale->most, scaler->given.least + 1)};
    if (is_flow && scale->most <= 0)
        return error_set(error, "flow needs a --max above 0");
    if (is_flow)
        report_detail("%s: scale --max %g", input->name, scale->most);
    else
        report_detail("%s: scale --min %g --max %g", input->name, scale->least, scale->most);
    return true;
}

bool scaler_choose(Scaler *scaler, Item *item, Error *error) {
    const InputFrame *input = item->inputs[0];
    const Image *field = &input->image;
    const Series series = {item->index - item->position, field->width, field->height,
                           field->channels};
    if (!scaler->settled || memcmp(&series, &scaler->series, sizeof series) != 0) {
        if (!settle_scale(scaler, input, error))
            return false;
        scaler->series = series;
    } else if (!scaler->warned && isnan(scaler->given.most) && isnan(scaler->given.least) &&
               scale_is_outgrown(scaler->scale, field)) {
        scaler->warned = true;
        report_warning(
            "%s: much of it is beyond the first field's scale of %g to %g; --max sets another",
            input->name, scaler->scale.least, scaler->scale.most);
    }
    return buffer_append(&item->records, &scaler->scale, sizeof scaler->scale, error);
}
