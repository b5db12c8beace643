host_sources += files('lk.c', 'lk_params.c')
cpu_sources += files('lk_follow_cpu.c')
cuda_sources += files('lk_follow.cu')
