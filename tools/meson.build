subdir('support')
subdir('eval')
subdir('viz')

# The tools that run on a device; the tests build them again over the CUDA shim.
device_tools = {}
foreach folder : ['features', 'flow', 'lk', 'match', 'sgm']
  subdir(folder)
endforeach
foreach name, sources : device_tools
  executable(name, sources, dependencies: [support_dep, kernels_dep], install: true)
endforeach

executable('cv-convert', 'cv-convert.c', 'convert/kind.c',
           'convert/samples.c', dependencies: cli_dep, install: true)
executable('cv-depth', 'cv-depth.c', 'depth/triangulate.c', dependencies: cli_dep, install: true)
executable('cv-eval', eval_sources, dependencies: viz_dep, install: true)
executable('cv-viz', 'cv-viz.c', dependencies: viz_dep, install: true)
