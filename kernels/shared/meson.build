host_sources += files('contrast.c', 'flow_ladder.c', 'pyramid.c')
cpu_sources += files('contrast_cpu.c', 'flow_median_cpu.c', 'flow_resize_cpu.c', 'pyramid_cpu.c')
cuda_sources += files('contrast.cu', 'flow_median.cu', 'flow_resize.cu', 'pyramid.cu')
