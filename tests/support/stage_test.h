// The frame of a stage test: `PROGRAM baseline|avx2|cuda [small]` opens that back end and calls
// test_size() for 1x1, 17x13, 131x70 and, unless small, 631x479. Exit status 77 means no such
// device.
#pragma once

#include "kernels/device/device.h"
#include "kernels/shared/frame.h"
#include "tests/support/check.h"

// Each test program defines this. Memory from the functions below lasts until it returns.
void test_size(Device *device, int width, int height);

// Another device of the same back end. It lasts as long as the memory; one for each size.
Device *test_second_device(const Device *first);

// Zeroed host memory.
void *test_host_array(size_t count, size_t element_size);

// Device memory full of 0xff bytes, which read as NaN.
void *test_device_array(Device *device, size_t count, size_t element_size);

void *test_upload(Device *device, const void *host, size_t count, size_t element_size);

// Waits for the device, checks that nothing failed, and returns a host copy.
void *test_download(Device *device, const void *memory, size_t count, size_t element_size);

// A frame in host memory with texture at several scales, seen from (shift_x, shift_y): what the
// unshifted frame has at (x, y), this one has at (x + shift_x, y + shift_y).
Frame test_texture(int width, int height, bool deep, float shift_x, float shift_y);

Frame test_upload_frame(Device *device, const Frame *host);

// Fails, naming the first element that is NaN or off by more than `tolerance`.
void test_compare_floats(const char *what, const float *got, const float *expected, size_t count,
                         float tolerance);
void test_compare_bytes(const char *what, const void *got, const void *expected, size_t count,
                        size_t element_size);
