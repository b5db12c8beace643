cpu_sources += files('flow_check_cpu.c', 'frame_resize_cpu.c')
cuda_sources += files('flow_check.cu', 'frame_resize.cu')
