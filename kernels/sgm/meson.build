host_sources += files('sgm.c', 'sgm_layout.c', 'sgm_params.c', 'sgm_survey.c')
cpu_sources += files(
  'sgm_bands_cpu.c', 'sgm_census_cpu.c', 'sgm_checkpoints_cpu.c', 'sgm_costs_cpu.c',
  'sgm_cross_check_cpu.c', 'sgm_despeckle_cpu.c', 'sgm_edge_median_cpu.c', 'sgm_fill_cpu.c',
  'sgm_steps_cpu.c', 'sgm_winners_cpu.c',
)
cuda_sources += files(
  'sgm_aggregate.cu', 'sgm_census.cu', 'sgm_cross_check.cu', 'sgm_despeckle.cu',
  'sgm_edge_median.cu', 'sgm_fill.cu', 'sgm_pass_seam.cu', 'sgm_winners.cu',
)
