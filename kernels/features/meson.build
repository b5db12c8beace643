host_sources += files('features.c')
cpu_sources += files('corners_cpu.c', 'levels_cpu.c', 'orient_cpu.c', 'select_cpu.c',
                     'suppress_cpu.c')
cuda_sources += files('features_corners.cu', 'features_levels.cu', 'features_orient.cu',
                      'features_select.cu', 'features_suppress.cu')
