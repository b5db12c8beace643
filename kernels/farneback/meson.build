host_sources += files('farneback.c', 'farneback_filters.c')
cpu_sources += files('equations_cpu.c', 'expand_cpu.c', 'shrink_cpu.c', 'update_cpu.c')
cuda_sources += files(
  'farneback_expand.cu', 'farneback_shrink.cu', 'farneback_update.cu', 'farneback_update_wide.cu',
)
