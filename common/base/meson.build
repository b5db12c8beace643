base_dep = declare_dependency(
  include_directories: root_include,
  dependencies: system_deps,
  link_with: static_library(
    'base',
    'arena.c', 'buffer.c', 'error.c', 'folder.c', 'grey_range.c', 'hash.c', 'host.c', 'image.c',
    'memory.c', 'output_file.c', 'path.c', 'temporary_file.c', 'text.c', 'thread.c', 'thread_pool.c',
    include_directories: root_include,
  ),
)
