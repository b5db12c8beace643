# Nothing here is built by default: scripts/test builds `test-programs` and runs pytest over them.
test_programs = []

check_dep = declare_dependency(
  dependencies: base_dep,
  link_with: static_library('check', 'support/check.c', 'support/stage_test.c',
                            dependencies: base_dep, build_by_default: false),
)

# Each stage test is stage/NAME_test.c, with its plain reference in stage/NAME_reference.c.
stage_tests = {}
foreach name : [
  'contrast', 'describe', 'device', 'farneback', 'features', 'flow_check', 'flow_median',
  'flow_method', 'flow_resize', 'frame_fill', 'frame_resize', 'frame_scale', 'hsflow_robust',
  'hsflow_textbook', 'lk', 'match', 'model', 'pyramid', 'sgm',
]
  reference = 'stage' / name + '_reference.c'
  stage_tests += {name + '_test': files('stage' / name + '_test.c', fs.exists(reference) ? reference : [])}
endforeach

foreach name, sources : stage_tests
  test_programs += executable(name, sources, dependencies: [check_dep, kernels_dep],
                              build_by_default: false)
endforeach

subdir('fuzz')
test_programs += shared_module('failing_malloc', 'support/failing_malloc.c', name_prefix: '',
                               include_directories: root_include, build_by_default: false,
                               override_options: ['b_sanitize=none'])

test_programs += executable('codec_rate', 'bench/codec_rate.c', dependencies: io_dep,
                            build_by_default: false)

subdir('unit')
if have_cpp
  subdir('shim')
endif

alias_target('test-programs', test_programs)
