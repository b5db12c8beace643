# The tools and the stage tests again, with the real .cu files compiled for the CPU.
shim_sources = files('fibre.cpp', 'runtime.cpp', 'scheduler.cpp')
foreach source : cuda_sources
  shim_sources += configure_file(input: 'kernel.cpp.in', output: fs.name(source) + '.cpp',
                                 configuration: {'source': '@0@'.format(source)})
endforeach

# Under the sanitizers, more optimisation or debug information triples the time to compile.
sanitized = get_option('b_sanitize') != 'none'
shim_dep = declare_dependency(
  compile_args: '-DHAVE_CUDA=1',
  dependencies: base_dep,
  link_with: static_library(
    'kernels_on_shim', host_sources, shim_sources,
    objects: cpu_objects,
    c_args: '-DHAVE_CUDA=1',
    cpp_args: [shared_args, '-DCUDA_SHIM', '-fno-strict-aliasing', '-Wno-unknown-pragmas',
               '-fcf-protection=none', get_option('debug') ? '-g1' : []],
    override_options: ['optimization=' + (sanitized ? 'g' : '1')],
    dependencies: base_dep,
    build_by_default: false,
  ),
)

foreach name, parts : device_tools
  test_programs += executable(name, dependencies: [parts, shim_dep],
                              build_by_default: false)
endforeach
foreach name, sources : stage_tests
  test_programs += executable(name, sources, dependencies: [check_dep, shim_dep],
                              build_by_default: false)
endforeach
