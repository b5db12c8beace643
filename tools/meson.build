subdir('support')
subdir('eval')
subdir('viz')

# The tools that run on a device; the tests build them again over the CUDA shim.
device_tools = {}
foreach folder : ['features', 'flow', 'lk', 'match', 'sgm']
  subdir(folder)
endforeach

programs = {}
foreach name, sources : device_tools
  programs += {name: executable(name, sources, dependencies: [support_dep, kernels_dep], install: true)}
endforeach
foreach name, tool : {
  'cv-convert': [files('cv-convert.c', 'convert/conversion.c', 'convert/kind.c', 'convert/samples.c'), cli_dep],
  'cv-depth': [files('cv-depth.c', 'depth/ranging.c', 'depth/triangulate.c'), cli_dep],
  'cv-eval': [eval_sources, viz_dep],
  'cv-viz': [files('cv-viz.c'), viz_dep],
}
  programs += {name: executable(name, tool[0], dependencies: tool[1], install: true)}
endforeach
