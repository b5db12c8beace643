host_sources += files(
  'hsflow.c', 'hsflow_params.c', 'robust/robust.c', 'textbook/hsflow_tiling.c',
  'textbook/textbook.c',
)
cpu_sources += files(
  'robust/hsflow_choose_cpu.c', 'robust/hsflow_edge_median_cpu.c', 'robust/hsflow_relax_cpu.c',
  'robust/hsflow_sharpen_cpu.c', 'robust/hsflow_weigh_cpu.c', 'textbook/hsflow_linearise_cpu.c',
  'textbook/hsflow_solve_cpu.c',
)
cuda_sources += files(
  'robust/hsflow_choose.cu', 'robust/hsflow_edge_median.cu', 'robust/hsflow_relax.cu',
  'robust/hsflow_sharpen.cu', 'robust/hsflow_weigh.cu', 'textbook/hsflow_linearise.cu',
  'textbook/hsflow_solve.cu',
)
