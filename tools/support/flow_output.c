#include "tools/support/flow_output.h"

#include "common/io/encode.h"

const Format FLOW_FORMATS[] = {FORMAT_FLO, FORMAT_PNG, FORMAT_NPY, FORMAT_UNKNOWN};

bool flow_output_fetch(Device *device, const float *flow, Item *item, Error *error) {
    const Image *frame = &item->inputs[0]->image;
    Image *field = &item->results[0];
    if (!image_reshape(field, frame->width, frame->height, 2, SAMPLE_F32, error))
        return false;
    device_download(device, field->data, flow, image_byte_count(field));
    return device_wait(device, error);
}

bool flow_output_encode(const void *settings, const Item *item, Encoding *encoding, Error *error) {
    (void)settings;
    return encode_flow(&item->results[0], encoding->format, &encoding->body, error);
}
