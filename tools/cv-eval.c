// Scores flow, disparity, tracks and matches against their truth.
#include "tools/eval/evaluation.h"

#define SETTING(member) .offset = offsetof(EvalSettings, member)

static const char *const AVERAGES[] = {"pooled", "items", "mixed", NULL};
static const Format FORMATS[] = {FORMAT_TSV, FORMAT_UNKNOWN};

static const Option OPTIONS[] = {
    {"thresholds", 0, OPTION_TEXT, SETTING(thresholds), .value = "N,...",
     .help = "the errors, in pixels, that get a column each"},
    {"average", 0, OPTION_CHOICE, SETTING(params.average), .value = "RULE", .choices = AVERAGES,
     .help = "the overall row pools all pixels, or is the mean of the items; mixed pools the "
             "shares, and takes that mean of the mean errors"},
    {"fail-above", 0, OPTION_TEXTS, SETTING(fail_above), .value = "NAME=VALUE",
     .help = "exit with 1 if this overall score is higher; repeat it, or give several with commas"},
    {"fail-below", 0, OPTION_TEXTS, SETTING(fail_below), .value = "NAME=VALUE",
     .help = "likewise for density, counts and shares of right results"},
    {0},
};

static const Preset PRESETS[] = {
    {"default", "holes are wrong, and all pixels are pooled, as for Sintel",
     &(const EvalParams){{.holes = HOLES_WRONG}, AVERAGE_POOLED}},
    {"kitti2012", "holes are filled, and the items averaged",
     &(const EvalParams){{.holes = HOLES_FILL}, AVERAGE_ITEMS}},
    {"kitti2015", "holes are filled, and the outliers pooled",
     &(const EvalParams){{.holes = HOLES_FILL}, AVERAGE_MIXED}},
    {"middlebury", "holes count apart, small results are enlarged, and the items averaged",
     &(const EvalParams){{.mask_keeps = KEEP_WHITE,
                          .holes = HOLES_APART,
                          .enlarge = true,
                          .max_disparity = IMAGE_MAX_SIDE},
                         AVERAGE_ITEMS}},
    {0},
};

static const Command COMMAND = {
    .name = "cv-eval",
    .operands = "RESULT TRUTH",
    .summary =
        "Scores results against their truth: a row for each item, and an overall row if all\n"
        "were scored. RESULT and TRUTH are files, streams, or folders whose files pair by name.\n"
        "Errors are in pixels or degrees, and shares in percent.\n"
        "  flow                      pixels density epe angular_error fl_all badN\n"
        "  disparity                 pixels density mean_error d1_all badN\n"
        "  tracks, against flow      points density epe rightN precisionN\n"
        "  matches, against a 3x3    matches correctN precisionN",
    .examples = "cv-farneback a.png b.png | cv-eval - truth.flo\n"
                "cv-eval -p kitti2015 disparity/ training/disp_occ_0/ --fail-above d1_all=6\n"
                "cv-eval -p middlebury -c calib.txt -m mask0nocc.png result.pfm disp0GT.pfm\n"
                "cv-eval --truth-scale 4 teddy.pfm disp2.png\n"
                "cv-lk frames/ | cv-eval - flow/\n"
                "cv-match 1.tsv 2.tsv | cv-eval - H1to2p --fail-below precision3=80",
    .options = OPTIONS,
    .more_options = COMPARISON_OPTIONS,
    .presets = PRESETS,
    .params_size = sizeof(EvalParams),
    .formats = FORMATS,
    .least_operands = 2,
    .most_operands = 2,
    .takes_pairs = true,
};

int main(int argc, char **argv) {
    EvalSettings settings = {.thresholds = "0.5,1,2,3,4,5"};
    return batch_main(&COMMAND, &settings, argc, argv, evaluation_run);
}
