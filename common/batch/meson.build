batch_dep = declare_dependency(
  dependencies: cli_dep,
  link_with: static_library(
    'batch',
    'batch.c', 'frames.c', 'guard.c', 'inputs.c', 'items.c', 'pairing.c', 'plan.c', 'record.c',
    'ring.c', 'template.c', 'workers.c', 'writer.c',
    dependencies: cli_dep,
  ),
)
