# What cv-viz's error maps share with cv-eval.
comparison_dep = declare_dependency(
  dependencies: cli_dep,
  link_with: static_library(
    'comparison', 'comparison.c', 'fill.c', 'pairing.c', 'paths.c', 'region.c',
    dependencies: cli_dep,
  ),
)

eval_sources = files(
  '../cv-eval.c', 'bounds.c', 'evaluation.c', 'fields.c', 'kind.c', 'matches.c', 'scoreboard.c',
  'tables.c', 'tally.c', 'tracks.c',
)
