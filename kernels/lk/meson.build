host_sources += files('lk.c')
cpu_sources += files('lk_follow_cpu.c')
cuda_sources += files('lk_follow.cu')
