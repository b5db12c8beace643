# The targets watch allocations and serve a pipe's bytes, so those calls are routed to them.
fuzz_dep = declare_dependency(
  dependencies: [check_dep, folder_deps['eval']],
  sources: files('arguments.c', 'batch.c', 'frames.c', 'ration.c', 'readings.c', 'targets.c', 'texts.c'),
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=read',
)

fuzz_replay = executable('replay', 'replay.c', dependencies: fuzz_dep, build_by_default: false)
if get_option('b_sanitize').contains('address')
  test_programs += fuzz_replay
endif

# scripts/fuzz builds this, with the libraries instrumented. The targets' own branches are no guide.
if cc.get_id() == 'clang'
  executable('fuzzer', dependencies: fuzz_dep, c_args: '-fno-sanitize=fuzzer-no-link',
             link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=check_fail'], build_by_default: false)
endif
