host_sources += files('frame_fill.c')
cpu_sources += files('flow_check_cpu.c', 'frame_fill_cpu.c', 'frame_resize_cpu.c')
cuda_sources += files('flow_check.cu', 'frame_fill.cu', 'frame_resize.cu')
