cli_dep = declare_dependency(
  dependencies: io_dep,
  link_with: static_library(
    'cli',
    'committer.c', 'folder.c', 'frame_source.c', 'help.c', 'input_guard.c', 'input_list.c',
    'lister.c', 'naming.c', 'option_value.c', 'options.c', 'output_file.c', 'pipeline.c',
    'report.c', 'shared_options.c', 'sink.c',
    dependencies: io_dep,
  ),
)
