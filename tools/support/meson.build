support_dep = declare_dependency(
  dependencies: batch_dep,
  link_with: static_library('support', 'benchmark.c', 'mask.c', 'runner.c', 'transfer.c', dependencies: batch_dep),
)
