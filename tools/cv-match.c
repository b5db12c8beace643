// Matches between the described points of two pictures.
#include "tools/match/matching.h"

#include <stdlib.h>

#define SETTING(member) .offset = offsetof(MatchSettings, member)

static const Option OPTIONS[] = {
    {"ratio", 0, OPTION_FLOAT, SETTING(params.ratio), .value = "RATIO", .least = 0.01, .most = 1,
     .help = "the nearest distance must be under this share of the next; 1 turns the test off"},
    {"cross-check", 0, OPTION_SWITCH, SETTING(params.cross_check),
     .help = "keep only points that are each other's nearest"},
    {"max-distance", 0, OPTION_FLOAT, SETTING(params.max_distance), .value = "DISTANCE",
     .least = 0.001, .most = 10000, .zero_word = "any",
     .help = "the most bits that differ, or the most L2 distance for sift"},
    {"model", 0, OPTION_CHOICE, SETTING(model.kind), .value = "KIND", .choices = MODEL_KIND_NAMES,
     .help = "keep only the matches that agree on such a model"},
    {"model-output", 0, OPTION_TEXT, SETTING(model_output), .value = "PATH",
     .help = "write a table of each pair's model and inlier count there"},
    {"model-tolerance", 0, OPTION_FLOAT, SETTING(model.threshold), .value = "PIXELS",
     .least = 0.001, .most = 10000,
     .help = "an inlier's most distance from where the model puts it"},
    {"samples", 0, OPTION_INT, SETTING(model.max_samples), .value = "N", .least = 1,
     .most = 100000000, .help = "most samples that RANSAC draws"},
    {"seed", 0, OPTION_INT, SETTING(model.seed), .value = "N", .least = 0, .most = INT32_MAX,
     .help = "of those samples"},
    {"sequence", 0, OPTION_SWITCH, SETTING(sequence),
     .help = "match each frame of the operands with the next, instead of A with B"},
    {"image-name", 0, OPTION_TEXT, SETTING(image_name), .value = "TEMPLATE",
     .help = "for colmap: what a table's image is called, from the table's %s, %f and %p"},
    {0},
};

static const Preset PRESETS[] = {
    {"default", "the ratio test and the cross-check",
     &(const MatchParams){.ratio = 0.8f, .cross_check = true}},
    {"classic", "Lowe's ratio test alone", &(const MatchParams){.ratio = 0.8f}},
    {0},
};

static const Format FORMATS[] = {FORMAT_TSV, FORMAT_COLMAP, FORMAT_UNKNOWN};

static const Command COMMAND = {
    .name = "cv-match",
    .operands = "A B",
    .summary =
        "Finds each point of table A its nearest in table B, by the descriptors of cv-features,\n"
        "and writes a table: a b xa ya xb yb distance. Folders, and tables of several frames,\n"
        "are matched frame by frame.",
    .examples = "cv-match a.tsv b.tsv | cv-viz - a.png b.png -o matches.png\n"
                "cv-match --model homography --model-output model.tsv a.tsv b.tsv -o inliers.tsv\n"
                "cv-match -l pairs.txt -o matches/%s-%S.tsv\n"
                "cv-features frames/ | cv-match --sequence - -o matches/%05d.tsv",
    .options = OPTIONS,
    .presets = PRESETS,
    .params_size = sizeof(MatchParams),
    .formats = FORMATS,
    .least_operands = 1,
    .computes = true,
    .reads_tables = true,
    .takes_pairs = true,
};

int main(int argc, char **argv) {
    MatchSettings settings = {.model = MODEL_DEFAULT, .image_name = "%s"};
    Invocation invocation;
    int status = EXIT_FAILURE;
    return options_parse(&COMMAND, argc, argv, &settings, &invocation, &status)
               ? matching_run(&settings, &invocation)
               : status;
}
