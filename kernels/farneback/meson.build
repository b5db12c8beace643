host_sources += files('farneback.c', 'farneback_filters.c', 'farneback_params.c')
cpu_sources += files(
  'farneback_expand_cpu.c', 'farneback_propagate_cpu.c', 'farneback_shrink_cpu.c',
  'farneback_update_cpu.c', 'farneback_window_cpu.c',
)
cuda_sources += files(
  'farneback_expand.cu', 'farneback_shrink.cu', 'farneback_window.cu', 'farneback_window_wide.cu',
)
