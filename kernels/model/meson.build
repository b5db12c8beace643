host_sources += files('consensus.c', 'evidence.c', 'matrix.c', 'model.c', 'solvers.c')
