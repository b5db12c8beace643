#include "tools/flow/flow_outputs.h"

#include "common/base/length.h"
#include "common/cli/report.h"
#include "common/io/encode.h"

enum { MUCH_CLIPPED_PERCENT = 1 };

// A stream takes x and then y; files need a name for each.
static bool split_by_axis(Batch *batch, Error *error) {
    const Output *output = &batch->outputs[0];
    if (output->is_stream)
        return true;
    if (!output->fields.by_axis)
        return error_set(error,
                         "%s: flow as jpg is an x and a y picture; put %%a in the name, as in "
                         "flow_%%a_%%05d.jpg (cv-viz draws flow in colour)",
                         output->pattern);
    batch_split_axes(batch);
    return true;
}

bool flow_outputs_configure(FlowSettings *settings, Batch *batch, Error *error) {
    static const Format occlusion_formats[] = {FORMAT_PNG, FORMAT_PNM, FORMAT_UNKNOWN};
    if (batch->outputs[0].format == FORMAT_JPEG && !split_by_axis(batch, error))
        return false;
    batch->first_number = (size_t)settings->start_number;
    settings->flow_outputs = batch->output_count;
    return batch_add_output(batch, settings->occlusion_path, occlusion_formats, error);
}

static bool encode_axis(const FlowSettings *settings, const Image *flow, size_t axis, Buffer *out,
                        Error *error) {
    size_t clipped = 0;
    if (!encode_flow_axis(flow, axis, settings->bound, out, &clipped, error))
        return false;
    settings->pictures->all++;
    settings->pictures->much_clipped +=
        100 * clipped > MUCH_CLIPPED_PERCENT * flow->width * flow->height;
    return true;
}

typedef struct {
    double sum_u, sum_v, sum_length, longest;
    size_t known;
} Statistics;

static Statistics gather_statistics(const Image *flow) {
    Statistics statistics = {0};
    const float *vectors = flow->data;
    for (size_t i = 0, count = image_sample_count(flow); i < count; i += 2) {
        const double u = vectors[i], v = vectors[i + 1], length = length_of(u, v);
        if (!isfinite(length))
            continue;
        statistics.sum_u += u;
        statistics.sum_v += v;
        statistics.sum_length += length;
        statistics.longest = length > statistics.longest ? length : statistics.longest;
        statistics.known++;
    }
    return statistics;
}

static bool encode_statistics(const FlowSettings *settings, const Item *item, Encoding *encoding,
                              Error *error) {
    const Statistics all = gather_statistics(&item->results[RESULT_FLOW]);
    const double known = (double)all.known;
    if (!buffer_printf(&encoding->header, error,
                       "pair\tfrom\tto\tmean_u\tmean_v\tmean_magnitude\tmax_magnitude\n") ||
        !buffer_printf(&encoding->body, error, "%zu\t%zu\t%zu\t",
                       (size_t)settings->start_number + item->index, item->refs[0].number,
                       item->refs[1].number))
        return false;
    if (all.known == 0)
        return buffer_printf(&encoding->body, error, "nan\tnan\tnan\tnan\n");
    return buffer_printf(&encoding->body, error, "%.4f\t%.4f\t%.4f\t%.4f\n", all.sum_u / known,
                         all.sum_v / known, all.sum_length / known, all.longest);
}

bool flow_outputs_encode(const void *context, Item *item, Encoding *encoding, Error *error) {
    const FlowSettings *settings = context;
    const Image *flow = &item->results[RESULT_FLOW];
    Buffer *out = &encoding->body;
    if (encoding->output == settings->flow_outputs)
        return encode_picture(&item->results[RESULT_OCCLUSION], encoding->format, out, error);
    if (encoding->format == FORMAT_TSV)
        return encode_statistics(settings, item, encoding, error);
    if (encoding->format != FORMAT_JPEG)
        return encode_flow(flow, encoding->format, out, error);
    if (settings->flow_outputs == 2)
        return encode_axis(settings, flow, encoding->output, out, error);
    return encode_axis(settings, flow, 0, out, error) && encode_axis(settings, flow, 1, out, error);
}

void flow_outputs_warn_of_clipping(const FlowSettings *settings) {
    const size_t much_clipped = settings->pictures->much_clipped, all = settings->pictures->all;
    if (much_clipped > 0)
        report_warning("over %d%% of the flow was clipped to %g px in %zu of %zu pictures; raise "
                       "--bound (-f tsv shows the largest motion)",
                       MUCH_CLIPPED_PERCENT, settings->bound, much_clipped, all);
}
