host_sources += files('features.c', 'features_params.c', 'features_place.c', 'features_tables.c')
cpu_sources += files(
  'features_describe_cpu.c', 'features_fast_cpu.c', 'features_harris_cpu.c',
  'features_levels_cpu.c', 'features_order_cpu.c', 'features_orient_cpu.c', 'features_select_cpu.c',
  'features_suppress_cpu.c',
)
cuda_sources += files(
  'features_describe.cu', 'features_fast.cu', 'features_harris.cu', 'features_levels.cu',
  'features_orient.cu', 'features_select.cu', 'features_suppress.cu',
)
