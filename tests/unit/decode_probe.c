// Writes what a computing tool gets from stdin, as an .npy of floats with NaN for no data.
//   decode_probe grey|mask
#include "common/io/decode.h"
#include "common/io/encode.h"
#include "tests/support/check.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    CHECK(argc == 2, "usage: decode_probe grey|mask");
    Error error;
    Image picture = {0}, floats = {0};
    Buffer out = {0};
    const Content content = strcmp(argv[1], "mask") == 0 ? CONTENT_MASK : CONTENT_GREY;
    CHECK(decode_file("-", content, &picture, &error) &&
              image_reshape(&floats, picture.width, picture.height, picture.channels, SAMPLE_F32,
                            &error),
          "%s", error.text);
    for (size_t i = 0; i < image_sample_count(&picture); i++) {
        const float sample = image_sample(&picture, i);
        set_sample(floats.data, SAMPLE_F32, i,
                   picture.has_no_data && sample == picture.no_data ? NAN : sample);
    }
    CHECK(encode_picture(&floats, FORMAT_NPY, &out, &error), "%s", error.text);
    CHECK(fwrite(out.data, 1, out.size, stdout) == out.size, "cannot write");
    image_free(&picture);
    image_free(&floats);
    buffer_free(&out);
    return 0;
}
