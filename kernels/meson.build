# Each folder adds its files: plans, stages built once per instruction set, and kernels.
host_sources = []
cpu_sources = []
cuda_sources = []
foreach folder : [
  'device', 'shared', 'farneback', 'features', 'flow', 'hsflow', 'lk', 'match', 'model', 'sgm',
]
  subdir(folder)
endforeach

instruction_sets = {'baseline': []}
if have_avx2
  instruction_sets += {'avx2': ['-mavx2', '-mbmi', '-mbmi2', '-mpopcnt']}
endif
cpu_objects = []
foreach name, flags : instruction_sets
  stages = static_library('stages_' + name, cpu_sources, c_args: flags, dependencies: base_dep)
  cpu_objects += stages.extract_all_objects(recursive: false)
endforeach

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
have_cuda = false
no_cuda_reason = get_option('cuda').disabled() ? '-Dcuda=disabled' : 'nvcc was not found'
if nvcc.found()
  nvcc_version = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split(',')[0]
  have_cuda = nvcc_version.version_compare('>=12')
  no_cuda_reason = 'nvcc @0@ is older than 12'.format(nvcc_version)
  assert(have_cuda or not get_option('cuda').enabled(), no_cuda_reason)
endif

# Meson's own CUDA support misses header changes and links the runtime dynamically.
cuda_objects = []
cuda_deps = []
if have_cuda
  nvcc_args = [
    '-std=c++17', '-O3', '-lineinfo', '-fmad=false', '-I' + meson.project_source_root(),
    '-Xfatbin=-compress-all',
    '-Xcompiler=-fPIC,-Wall,-Wextra,-fno-exceptions,-fno-rtti,-fno-threadsafe-statics',
    '-gencode=arch=compute_@0@,code=compute_@0@'.format(get_option('gpu_archs')[-1]),
  ]
  foreach arch : get_option('gpu_archs')
    nvcc_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
  endforeach
  if get_option('werror')
    nvcc_args += ['-Werror=all-warnings', '-Xcompiler=-Werror']
  endif
  foreach source : cuda_sources
    cuda_objects += custom_target(
      input: source,
      output: '@BASENAME@.cu.o',
      depfile: '@BASENAME@.cu.d',
      command: [nvcc, nvcc_args, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
    )
  endforeach

  toolkit = fs.parent(fs.parent(
    run_command('readlink', '-f', nvcc.full_path(), check: true).stdout().strip()))
  cuda_deps = [
    cc.find_library('cudart_static', dirs: [toolkit / 'lib64', toolkit / 'lib']),
    cc.find_library('dl'),
    cc.find_library('rt'),
  ]
endif

cuda_switch = '-DHAVE_CUDA=@0@'.format(have_cuda.to_int())
kernels_dep = declare_dependency(
  compile_args: cuda_switch,
  dependencies: [base_dep, cuda_deps],
  link_with: static_library('kernels', host_sources, cuda_objects, objects: cpu_objects,
                            c_args: cuda_switch, dependencies: base_dep),
)
