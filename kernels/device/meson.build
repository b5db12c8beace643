host_sources += files('device.c', 'driver_host.c')
cuda_sources += files('driver_cuda.cu')
