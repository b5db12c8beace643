support_dep = declare_dependency(
  dependencies: cli_dep,
  link_with: static_library(
    'support',
    'benchmark.c', 'deep_frame.c', 'device_choice.c', 'download.c', 'frame_slots.c', 'lane.c',
    'mask.c', 'runner.c',
    dependencies: cli_dep,
  ),
)
