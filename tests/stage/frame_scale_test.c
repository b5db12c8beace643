// Scaling to black and white, against the rule in double precision, for each type of sample.
#include "kernels/shared/frame_scale.h"
#include "tests/support/stage_test.h"

enum { BLACK = 40, WHITE = 210, NO_DATA = 77 };

static void test_type(Device *device, int width, int height, SampleType type, bool with_known) {
    check_context("%dx%d of type %d", width, height, type);
    static const float specials[] = {NAN, INFINITY, -INFINITY, 3e38f, -3e38f};
    const size_t count = pixel_index(0, height, width);
    void *source = test_host_array(count, sample_size(type));
    float *levels = test_host_array(count, sizeof *levels);
    uint8_t *known = test_host_array(count, 1);
    for (size_t i = 0; i < count; i++) {
        float sample = (float)random_int(0, type == SAMPLE_U8 ? 255 : 300);
        if (type == SAMPLE_U8)
            ((uint8_t *)source)[i] = (uint8_t)sample;
        else if (type == SAMPLE_U16)
            ((uint16_t *)source)[i] = (uint16_t)sample;
        else
            sample = ((float *)source)[i] = i % 9 ? sample / 2 - 9 : specials[random_int(0, 4)];
        levels[i] = (float)fmin(fmax(((double)sample - BLACK) * 255 / (WHITE - BLACK), 0), 255);
        known[i] = type == SAMPLE_F32 ? isfinite(sample) != 0 : sample != NO_DATA;
    }
    const FrameScaleJob job = {test_upload(device, source, count, sample_size(type)),
                               type,
                               NO_DATA,
                               BLACK,
                               255.0f / (WHITE - BLACK),
                               test_device_array(device, count, sizeof(float)),
                               with_known ? test_device_array(device, count, 1) : NULL,
                               width,
                               height};
    frame_scale(device, &job);
    test_compare_floats("levels", test_download(device, job.target, count, sizeof(float)), levels,
                        count, 0);
    if (with_known)
        test_compare_bytes("known", test_download(device, job.known, count, 1), known, count, 1);
}

void test_size(Device *device, int width, int height) {
    for (int type = SAMPLE_U8; type <= SAMPLE_F32; type++)
        for (int with_known = 0; with_known < 2; with_known++)
            test_type(device, width, height, (SampleType)type, with_known);
}
