support_dep = declare_dependency(
  dependencies: cli_dep,
  link_with: static_library(
    'support',
    'benchmark.c', 'deep_frame.c', 'device_choice.c', 'frame_slots.c', 'mask.c', 'runner.c',
    dependencies: cli_dep,
  ),
)
