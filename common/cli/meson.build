cli_dep = declare_dependency(
  dependencies: io_dep,
  link_with: static_library(
    'cli',
    # The command line
    'help.c', 'input_list.c', 'option_value.c', 'options.c', 'shared_options.c',
    # What there is to do
    'catalogue.c', 'dry_run.c', 'folder.c', 'freshness.c', 'input_guard.c', 'item_files.c',
    'item_walk.c', 'name_claims.c', 'naming.c', 'outlet.c', 'pipeline_setup.c', 'schedule.c',
    # Doing it
    'codec_threads.c', 'committer.c', 'frame.c', 'hidden_file.c', 'lanes.c', 'lister.c',
    'live_input.c', 'output_file.c', 'pipeline.c', 'ring.c', 'sink.c', 'stream.c',
    # Telling of it
    'progress.c', 'report.c', 'timing.c',
    dependencies: io_dep,
  ),
)
