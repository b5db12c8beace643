subdir('support')

# The tools that run on a device; the tests build them again over the CUDA shim.
device_tools = {}
foreach name : ['cv-farneback', 'cv-features', 'cv-hsflow', 'cv-lk', 'cv-sgm']
  if fs.exists(name + '.c')
    device_tools += {name: files(name + '.c')}
  endif
endforeach
device_tools += {'cv-sgm': files('cv-sgm.c', 'sgm/range.c', 'sgm/stereo.c')}

foreach name, sources : device_tools
  executable(name, sources, dependencies: [support_dep, kernels_dep], install: true)
endforeach

subdir('viz')
executable('cv-viz', 'cv-viz.c', dependencies: viz_dep, install: true)
