subdir('support')

# What the folders that list.tsv names hold.
folder_sources = {
  'convert': ['conversion', 'kind', 'samples'],
  'depth': ['ranging', 'triangulate'],
  'eval': ['bounds', 'comparison', 'evaluation', 'fields', 'fill', 'kind', 'matches', 'pairing', 'region',
           'scoreboard', 'tally', 'tracks'],
  'features': ['extractor', 'keypoint_text'],
  'flow': ['flow_outputs', 'flow_plan', 'flow_tool', 'plausible', 'preprocess', 'starting_field'],
  'lk': ['roster', 'tables', 'tracker'],
  'match': ['matcher', 'outputs', 'verify'],
  'sgm': ['maps', 'range', 'stereo'],
  'viz': ['canvas', 'colour', 'drawing', 'error_map', 'field', 'matches', 'overlay', 'painter', 'scale',
          'scaler'],
}
# Each tool compiles them for itself, since what a stage calls depends on its back ends.
folder_deps = {}
foreach folder, names : folder_sources
  sources = []
  foreach name : names
    sources += files(folder / name + '.c')
  endforeach
  folder_deps += {folder: declare_dependency(dependencies: support_dep, sources: sources)}
endforeach

# The one list of programs. The manual pages, the completion and the tests follow it too.
programs = {}
purposes = {}
device_tools = {} # the tests link them again, over the CUDA shim
foreach row : fs.read('list.tsv').strip().split('\n')
  cells = row.split('\t')
  name = cells[0]
  kind = cells[1]
  if name == 'name'
    continue
  endif
  purposes += {name: cells[3]}
  if kind == 'script'
    install_data('../scripts' / name, install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
    programs += {name: files('../scripts' / name)}
    continue
  endif
  parts = [declare_dependency(sources: files(name + '.c'))]
  foreach folder : cells[2].split()
    parts += folder_deps[folder]
  endforeach
  if kind != 'host'
    device_tools += {name: parts}
  endif
  programs += {name: executable(name, dependencies: [parts, kind == 'host' ? [] : kernels_dep], install: true)}
endforeach
