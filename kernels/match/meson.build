host_sources += files('match.c')
cpu_sources += files('match_choose_cpu.c', 'match_search_cpu.c')
cuda_sources += files('match_choose.cu', 'match_search.cu')
