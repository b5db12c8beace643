project(
  'cv-tools', 'c',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
fs = import('fs')
root_include = include_directories('.')
system_deps = [dependency('threads'), cc.find_library('m')]
have_avx2 = host_machine.cpu_family() == 'x86_64'

# Unfused arithmetic gives the same bits on every instruction set. The other two let loops with
# sqrtf() and comparisons vectorise, and change no value.
shared_args = [
  '-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math',
  '-DHAVE_AVX2=@0@'.format(have_avx2.to_int()),
]
add_project_arguments(
  shared_args, '-D_GNU_SOURCE', '-DCV_TOOLS_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wvla', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2',
  language: 'c',
)

# Only the tests' CUDA shim is C++.
have_cpp = add_languages('cpp', native: false, required: false)

share_dir = get_option('datadir') / 'cv-tools'

subdir('common')
subdir('kernels')
subdir('tools')
subdir('scripts')
subdir('data')
subdir('docs')
subdir('tests')

summary('CUDA', have_cuda ? 'sm_' + ', sm_'.join(get_option('gpu_archs'))
                          : 'no, this build is CPU-only (@0@)'.format(no_cuda_reason),
        section: 'Back ends')
summary('CPU', have_avx2 ? 'baseline, AVX2' : 'baseline', section: 'Back ends')
summary('TIFF', have_tiff ? 'read and written' : 'only written, as this build has no libtiff',
        section: 'Formats')
