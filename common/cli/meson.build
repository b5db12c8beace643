cli_dep = declare_dependency(
  dependencies: io_dep,
  link_with: static_library('cli', 'arguments.c', 'command.c', 'option.c', 'report.c', dependencies: io_dep),
)
