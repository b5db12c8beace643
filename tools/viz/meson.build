viz_dep = declare_dependency(
  dependencies: cli_dep,
  link_with: static_library(
    'viz',
    'canvas.c', 'colour.c', 'field.c', 'matches.c', 'overlay.c', 'rows.c', 'scale.c',
    dependencies: cli_dep,
  ),
)
