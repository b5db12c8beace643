subdir('support')
subdir('viz')

# The tools that run on a device; the tests build them again over the CUDA shim.
device_tools = {
  'cv-farneback': files('cv-farneback.c'),
  'cv-features': files('cv-features.c'),
  'cv-hsflow': files('cv-hsflow.c'),
  'cv-lk': files('cv-lk.c'),
  'cv-sgm': files('cv-sgm.c', 'sgm/range.c', 'sgm/stereo.c'),
}
foreach name, sources : device_tools
  executable(name, sources, dependencies: [support_dep, kernels_dep], install: true)
endforeach

executable('cv-depth', 'cv-depth.c', 'depth/triangulate.c', dependencies: cli_dep, install: true)
executable('cv-viz', 'cv-viz.c', dependencies: viz_dep, install: true)
