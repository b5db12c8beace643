host_sources += files('contrast.c', 'flow_ladder.c', 'frame_fill.c', 'frame_scale.c', 'pyramid.c')
foreach stage : ['contrast', 'flow_median', 'flow_resize', 'frame_fill', 'frame_scale', 'pyramid']
  cpu_sources += files(stage + '_cpu.c')
  cuda_sources += files(stage + '.cu')
endforeach
