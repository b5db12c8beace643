host_sources += files('sgm.c', 'sgm_layout.c', 'sgm_survey.c')
cpu_sources += files('bands_cpu.c', 'census_cpu.c', 'checkpoints_cpu.c', 'costs_cpu.c',
                     'cross_check_cpu.c', 'despeckle_cpu.c', 'edge_median_cpu.c', 'fill_cpu.c',
                     'steps_cpu.c', 'winners_cpu.c')
cuda_sources += files('sgm_aggregate.cu', 'sgm_census.cu', 'sgm_cross_check.cu',
                      'sgm_despeckle.cu', 'sgm_edge_median.cu', 'sgm_fill.cu', 'sgm_seam.cu',
                      'sgm_winners.cu')
