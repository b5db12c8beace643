host_sources += files('hsflow.c', 'hsflow_tiling.c')
cpu_sources += files('hsflow_linearise_cpu.c', 'hsflow_solve_cpu.c')
cuda_sources += files('hsflow_linearise.cu', 'hsflow_solve.cu')
