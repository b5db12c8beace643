#include "tools/match/outputs.h"

#include "common/cli/report.h"
#include "tools/match/verify.h"

#include <math.h>
#include <string.h>

enum { DECIMALS = 3 };
enum { OUTPUT_OF_MATCHES, OUTPUT_OF_MODELS };

#define PAIR_COLUMNS "pair\ttable_a\ttable_b"

static bool append_pair(const Item *item, Buffer *out, Error *error) {
    return buffer_printf(out, error, "%zu\t", item->index) &&
           table_append_path(out, item->inputs[0]->path, error) &&
           buffer_append(out, "\t", 1, error) &&
           table_append_path(out, item->inputs[1]->path, error);
}

static bool append_match(const Item *item, size_t a, Match match, char ending, Buffer *out,
                         Error *error) {
    const bool is_l2 = keypoints_of(item, 0)->descriptor_size == MATCH_128_BYTES;
    const PointPair pair = matched_points(item, a, (size_t)match.partner);
    return table_append_number(out, (double)a, 0, '\t', error) &&
           table_append_number(out, match.partner, 0, '\t', error) &&
           table_append_number(out, pair.xa, DECIMALS, '\t', error) &&
           table_append_number(out, pair.ya, DECIMALS, '\t', error) &&
           table_append_number(out, pair.xb, DECIMALS, '\t', error) &&
           table_append_number(out, pair.yb, DECIMALS, '\t', error) &&
           table_append_number(out, is_l2 ? sqrt(match.distance) : match.distance,
                               is_l2 ? DECIMALS : 0, ending, error);
}

// With `names_pair`, each row also says which pair it belongs to.
static bool encode_matches(const Item *item, bool names_pair, Encoding *encoding, Error *error) {
    const Match *matches = (const Match *)item->records.data;
    Buffer pair = {0};
    bool ok =
        buffer_printf(&encoding->header, error, "a\tb\txa\tya\txb\tyb\tdistance%s\n",
                      names_pair ? "\t" PAIR_COLUMNS : "") &&
        (!names_pair || (append_pair(item, &pair, error) && buffer_append(&pair, "\n", 1, error)));
    for (size_t a = 0; ok && a < keypoints_of(item, 0)->count; a++)
        ok = matches[a].partner == MATCH_NONE ||
             (append_match(item, a, matches[a], names_pair ? '\t' : '\n', &encoding->body, error) &&
              buffer_append(&encoding->body, pair.data, pair.size, error));
    buffer_free(&pair);
    return ok;
}

static bool encode_model(const Item *item, ModelKind kind, Encoding *encoding, Error *error) {
    const Verdict verdict = verdict_of(item);
    const Model *model = &verdict.model;
    Buffer *out = &encoding->body;
    bool ok = buffer_printf(&encoding->header, error,
                            PAIR_COLUMNS "\tmodel\tstatus\tmatches\tinliers\trms\tm11\tm12\tm13\t"
                                         "m21\tm22\tm23\tm31\tm32\tm33\n") &&
              append_pair(item, out, error) &&
              buffer_printf(out, error, "\t%s\t%s\t%zu\t%zu\t%.3f", MODEL_KIND_NAMES[kind],
                            MODEL_STATUS_NAMES[model->status], verdict.match_count,
                            model->inlier_count, model->rms_error);
    for (size_t i = 0; ok && i < COUNT_OF(model->matrix); i++)
        ok = buffer_printf(out, error, "\t%.10g", model->matrix[i]);
    return ok && buffer_append(out, "\n", 1, error);
}

// COLMAP ends its import at a name that it does not know, with no more than a line in its log.
static bool name_image(const Item *item, size_t side, const char *pattern, Buffer *name,
                       Error *error) {
    const InputFrame *input = item->inputs[side];
    if (!keypoints_of(item, side)->is_whole_table)
        return error_set(error, "COLMAP's names come from a table for each image; write those "
                                "with cv-features -o FOLDER/%%f.tsv");
    if (!template_expand(pattern, &(NameParts){.input_path = input->path}, name, error))
        return false;
    const char *text = (const char *)name->data;
    if (text[strcspn(text, " \t\n\v\f\r")] != '\0')
        return error_set(error, "COLMAP cannot read the image name '%s', which holds white space",
                         text);
    if (item->index == 0 && side == 0 && !strchr(text, '.'))
        report_warning("the image name '%s' has no extension, so COLMAP may not know it; name "
                       "tables like a.jpg.tsv, or give --image-name %%s.jpg",
                       text);
    return true;
}

static bool encode_colmap(const Item *item, const char *image_name, Encoding *encoding,
                          Error *error) {
    const Match *matches = (const Match *)item->records.data;
    Buffer first = {0}, second = {0}, *out = &encoding->body;
    bool ok = name_image(item, 0, image_name, &first, error) &&
              name_image(item, 1, image_name, &second, error) &&
              (strcmp((char *)first.data, (char *)second.data) != 0 ||
               error_set(error,
                         "both images of the pair would be called '%s'; --image-name "
                         "%%p/%%s adds their folders",
                         (char *)first.data)) &&
              buffer_printf(out, error, "%s %s\n", (char *)first.data, (char *)second.data);
    buffer_free(&first);
    buffer_free(&second);
    for (size_t a = 0; ok && a < keypoints_of(item, 0)->count; a++)
        ok = matches[a].partner == MATCH_NONE ||
             (table_append_number(out, (double)a, 0, ' ', error) &&
              table_append_number(out, matches[a].partner, 0, '\n', error));
    return ok && buffer_append(out, "\n", 1, error);
}

bool outputs_encode(const void *context, Item *item, Encoding *encoding, Error *error) {
    const MatchSettings *settings = context;
    if (encoding->output == OUTPUT_OF_MODELS)
        return encode_model(item, settings->model.kind, encoding, error);
    if (settings->model.kind != MODEL_NONE) {
        if (!verify_matches(&settings->model, item, error))
            return false;
        verdict_report(item, settings->model.kind);
    }
    if (encoding->format == FORMAT_COLMAP)
        return encode_colmap(item, settings->image_name, encoding, error);
    bool only_pair = settings->in_step;
    for (size_t i = 0; i < ITEM_MAX_INPUTS; i++)
        only_pair &= !settings->is_folder[i] && keypoints_of(item, i)->is_whole_table;
    return encode_matches(item, !only_pair && !settings->file_per_pair, encoding, error);
}
