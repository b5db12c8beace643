host_sources += files('match.c')
cpu_sources += files('choose_cpu.c', 'search_cpu.c')
cuda_sources += files('match_choose.cu', 'match_search.cu')
