viz_dep = declare_dependency(
  dependencies: comparison_dep,
  link_with: static_library(
    'viz',
    'canvas.c', 'colour.c', 'drawing.c', 'error_map.c', 'field.c', 'matches.c', 'overlay.c',
    'painter.c', 'scale.c', 'scaler.c',
    dependencies: cli_dep,
  ),
)
