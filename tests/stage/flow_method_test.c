// Plans share nothing: two with different parameters, each on a device of its own,
// give at once what they give alone.
#include "kernels/farneback/farneback.h"
#include "kernels/hsflow/hsflow.h"
#include "tests/support/stage_test.h"

#include <pthread.h>

typedef struct {
    const FlowMethod *method;
    void *plan;
    Frame frames[2];
    FlowVector *flow;
} Estimator;

static Estimator start(Device *device, const FlowMethod *method, const void *params, int width,
                       int height, float shift) {
    Error error;
    Estimator estimator = {.method = method};
    estimator.plan = method->create(device, params, &(FlowLayout){width, height, 2, false}, &error);
    CHECK(estimator.plan, "%s", error.text);
    for (int i = 0; i < 2; i++) {
        const Frame frame = test_texture(width, height, false, (float)i * shift, 0);
        estimator.frames[i] = test_upload_frame(device, &frame);
    }
    estimator.flow = test_device_array(device, pixel_index(0, height, width), sizeof(FlowVector));
    return estimator;
}

static void prepare(const Estimator *estimator) {
    for (int i = 0; i < 2; i++)
        estimator->method->prepare(estimator->plan, i, &estimator->frames[i]);
}

static void estimate(const Estimator *estimator) {
    estimator->method->estimate(estimator->plan, &(FlowPair){0, 1, NULL, estimator->flow});
}

static void *run(void *estimator) {
    prepare(estimator);
    estimate(estimator);
    return NULL;
}

static void test_two(Device *devices[2], const FlowMethod *method, const void *params[2], int width,
                     int height) {
    const size_t count = pixel_index(0, height, width);
    Estimator estimators[2];
    const FlowVector *alone[2];
    for (int i = 0; i < 2; i++) {
        estimators[i] = start(devices[i], method, params[i], width, height, 1.5f - 3 * (float)i);
        run(&estimators[i]);
        alone[i] = test_download(devices[i], estimators[i].flow, count, sizeof(FlowVector));
        device_fill(devices[i], estimators[i].flow, 0xff, count * sizeof(FlowVector));
    }
    if (device_is_gpu(devices[0])) {
        // Queueing does not wait, so the two streams overlap without threads.
        prepare(&estimators[0]);
        prepare(&estimators[1]);
        estimate(&estimators[0]);
        estimate(&estimators[1]);
    } else {
        pthread_t other;
        CHECK(pthread_create(&other, NULL, run, &estimators[1]) == 0, "no thread");
        run(&estimators[0]);
        pthread_join(other, NULL);
    }
    for (int i = 0; i < 2; i++) {
        test_compare_bytes("flow",
                           test_download(devices[i], estimators[i].flow, count, sizeof(FlowVector)),
                           alone[i], count, sizeof(FlowVector));
        method->destroy(estimators[i].plan);
    }
}

void test_size(Device *device, int width, int height) {
    if (width != 17)
        return;
    Device *devices[] = {device, test_second_device(device)};
    HsflowParams classic = HSFLOW_CLASSIC;
    classic.iterations = 5;
    check_context("two plans of Horn-Schunck");
    test_two(devices, &HSFLOW_METHOD, (const void *[]){&HSFLOW_ACCURATE, &classic}, 2 * width,
             height);
    check_context("two plans of Farneback");
    test_two(devices, &FARNEBACK_METHOD, (const void *[]){&FARNEBACK_DEFAULT, &FARNEBACK_CLASSIC},
             2 * width, height);
}
