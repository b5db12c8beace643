viz_dep = declare_dependency(
  dependencies: comparison_dep,
  link_with: static_library(
    'viz',
    'canvas.c', 'colour.c', 'error_map.c', 'field.c', 'match_rows.c', 'matches.c', 'overlay.c',
    'rows.c', 'scale.c', 'scaler.c',
    dependencies: cli_dep,
  ),
)
