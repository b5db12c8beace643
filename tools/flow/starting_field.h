// The field of --initial, made fit for a flow method.
#pragma once

#include "common/base/image.h"
#include "common/cli/command.h"
#include "kernels/shared/flow_method.h"

// Fills in unknown vectors, carries the field to `size`, and puts it into `forward`, in device
// memory. `backward` may be NULL, and gets the opposite vectors. Waits for the device.
bool starting_field_upload(Device *device, const Image *field, PictureSize size,
                           FlowVector *forward, FlowVector *backward, Error *error) MUST_CHECK;
