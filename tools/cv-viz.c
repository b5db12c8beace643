// Draws what the other tools write: fields and their errors in colour, and tables over frames.
#include "tools/viz/drawing.h"

#define SETTING(member) .offset = offsetof(VizSettings, member)

static const Option OPTIONS[] = {
    {"max", 0, OPTION_TEXT, SETTING(most), .value = "PIXELS",
     .help = "the flow of full colour, or the lightest disparity; auto takes it from the first "
             "field of a sequence"},
    {"min", 0, OPTION_TEXT, SETTING(least), .value = "PIXELS",
     .help = "the darkest disparity; auto is 0 where --max is given"},
    {"tail", 0, OPTION_INT, SETTING(tail), .value = "N", .most = 10000,
     .help = "earlier frames that a track's tail goes through"},
    {"fps", 0, OPTION_FLOAT, SETTING(fps), .value = "RATE", .least = 0.001, .most = 10000,
     .help = "frames a second of y4m output"},
    {"error", 0, OPTION_SWITCH, SETTING(error),
     .help = "draw the error of RESULT against TRUTH; the options below are for this, and mean "
             "what they do in cv-eval"},
    {0},
};

static const Format FORMATS[] = {FORMAT_PNG, FORMAT_JPEG, FORMAT_PNM, FORMAT_Y4M, FORMAT_UNKNOWN};

static const Command COMMAND = {
    .name = "cv-viz",
    .operands = "[FIELDS... | TABLE FRAMES... | --error RESULT TRUTH]",
    .summary =
        "Draws flow on the Middlebury colour wheel and disparity from dark blue (far) to\n"
        "yellow (near); unknown is black. Given a table from cv-features, cv-lk or cv-match and\n"
        "its frames, draws the keypoints, tracks or matches over them. With no operand it reads\n"
        "stdin. An error map is blue up to 3 px and orange to yellow beyond, lighter with more\n"
        "error; holes are white, and pixels without truth black.",
    .examples = "cv-sgm left.png right.png | cv-viz -o disparity.png\n"
                "cv-viz --max 20 flow/ -o pictures/%s.jpg\n"
                "cv-farneback clip.y4m | cv-viz -f y4m | ffmpeg -i - flow.mp4\n"
                "cv-viz --error disparity/ truth/ -o errors/%s.png\n"
                "cv-features a.png | cv-viz - a.png -o keypoints.png\n"
                "cv-match a.tsv b.tsv | cv-viz - a.png b.png -o matches.png\n"
                "cv-viz tracks.tsv frames/ -o tracks.y4m",
    .options = OPTIONS,
    .more_options = COMPARISON_OPTIONS,
    .formats = FORMATS,
    .takes_pairs = true,
};

int main(int argc, char **argv) {
    VizSettings settings = {.most = "auto", .least = "auto", .tail = 20, .fps = 25};
    return batch_main(&COMMAND, &settings, argc, argv, drawing_run);
}
