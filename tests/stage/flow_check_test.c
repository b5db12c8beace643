// The forward-backward check, against the rule in double precision. The backward field is linear in
// position, so its value between pixels is known exactly.
#include "kernels/flow/flow_check_math.h"
#include "tests/support/stage_test.h"

static FlowVector backward_at(double x, double y, int width, int height) {
    x = fmin(fmax(x, 0), width - 1);
    y = fmin(fmax(y, 0), height - 1);
    return (FlowVector){(float)(8 * x / width - 2 * y / height - 3), (float)(5 * y / height - 2)};
}

// Negative where the pixel is occluded, and near zero where rounding decides.
static double margin_at(const FlowCheckJob *job, int x, int y) {
    const FlowVector out = job->forward[pixel_index(x, y, job->width)];
    const double u = out.u, v = out.v;
    const int column = (int)floor(x + u + 0.5), row = (int)floor(y + v + 0.5);
    if (column < 0 || column >= job->width || row < 0 || row >= job->height)
        return -1;
    if (job->mask && (!job->mask[pixel_index(x, y, job->width)] ||
                      !job->mask[pixel_index(column, row, job->width)]))
        return -1;
    const FlowVector back = backward_at(x + u, y + v, job->width, job->height);
    return FLOW_CHECK_SLACK + FLOW_CHECK_SHARE * hypot(u, v) - hypot(u + back.u, v + back.v);
}

static void test_job(Device *device, const FlowCheckJob *host) {
    const int width = host->width, height = host->height;
    const size_t count = pixel_index(0, height, width);
    const FlowCheckJob job = {test_upload(device, host->forward, count, sizeof(FlowVector)),
                              test_upload(device, host->backward, count, sizeof(FlowVector)),
                              host->mask ? test_upload(device, host->mask, count, 1) : NULL,
                              test_upload(device, host->occlusion, count, 1),
                              width,
                              height};
    flow_check(device, &job);
    const uint8_t *got = test_download(device, job.occlusion, count, 1);
    size_t visible = 0;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const double margin = margin_at(host, x, y);
            const uint8_t verdict = got[pixel_index(x, y, width)];
            CHECK(fabs(margin) < 1e-4 || verdict == (margin < 0 ? FLOW_OCCLUDED : FLOW_VISIBLE),
                  "(%d, %d) is %d at a margin of %g", x, y, verdict, margin);
            visible += verdict == FLOW_VISIBLE;
        }
    }
    CHECK(count == 1 || (visible > 0 && visible < count), "%zu pixels are visible", visible);
}

void test_size(Device *device, int width, int height) {
    const size_t count = pixel_index(0, height, width);
    FlowVector *forward = test_host_array(count, sizeof *forward);
    FlowVector *backward = test_host_array(count, sizeof *backward);
    uint8_t *mask = test_host_array(count, 1), *unset = test_host_array(count, 1);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const size_t i = pixel_index(x, y, width);
            backward[i] = backward_at(x, y, width, height);
            // Sixteenths, so that the end's position is exact.
            forward[i] = (FlowVector){(float)random_int(-24, 24) / 16 - roundf(backward[i].u),
                                      (float)random_int(-24, 24) / 16 - roundf(backward[i].v)};
            mask[i] = (uint8_t)random_int(0, 9);
            unset[i] = 1;
        }
    }
    forward[count / 2] = (FlowVector){1e9f, -1e9f};
    check_context("%dx%d", width, height);
    test_job(device, &(FlowCheckJob){forward, backward, NULL, unset, width, height});
    check_context("%dx%d with a mask", width, height);
    test_job(device, &(FlowCheckJob){forward, backward, mask, unset, width, height});
}
