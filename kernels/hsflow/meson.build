host_sources += files(
  'hsflow.c', 'robust/robust.c', 'textbook/hsflow_tiling.c', 'textbook/textbook.c',
)
cpu_sources += files(
  'robust/choose_cpu.c', 'robust/edge_median_cpu.c', 'robust/relax_cpu.c', 'robust/sharpen_cpu.c',
  'robust/weigh_cpu.c', 'textbook/hsflow_linearise_cpu.c', 'textbook/hsflow_solve_cpu.c',
)
cuda_sources += files(
  'robust/hsflow_choose.cu', 'robust/hsflow_edge_median.cu', 'robust/hsflow_relax.cu',
  'robust/hsflow_sharpen.cu', 'robust/hsflow_weigh.cu', 'textbook/hsflow_linearise.cu',
  'textbook/hsflow_solve.cu',
)
