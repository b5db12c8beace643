cpu_sources += files('flow_resize_cpu.c')
cuda_sources += files('flow_resize.cu')
