// Brings a result from the device into an image.
#pragma once

#include "common/base/image.h"
#include "kernels/device/device.h"

// `shape` gives the size, the channels and the type. The copy is queued, not waited for.
bool download_image(Device *device, const void *from, Image shape, Image *image,
                    Error *error) MUST_CHECK;
