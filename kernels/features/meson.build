host_sources += files('features.c', 'features_params.c', 'features_tables.c')
cpu_sources += files('describe_cpu.c', 'fast_cpu.c', 'harris_cpu.c', 'levels_cpu.c', 'order_cpu.c',
                     'orient_cpu.c', 'select_cpu.c', 'suppress_cpu.c')
cuda_sources += files('features_describe.cu', 'features_fast.cu', 'features_harris.cu',
                      'features_levels.cu', 'features_orient.cu', 'features_select.cu',
                      'features_suppress.cu')
