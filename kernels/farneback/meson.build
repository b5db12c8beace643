host_sources += files('farneback.c', 'farneback_filters.c', 'farneback_params.c')
cpu_sources += files(
  'expand_cpu.c', 'propagate_cpu.c', 'shrink_cpu.c', 'update_cpu.c', 'window_cpu.c',
)
cuda_sources += files(
  'farneback_expand.cu', 'farneback_shrink.cu', 'farneback_window.cu', 'farneback_window_wide.cu',
)
