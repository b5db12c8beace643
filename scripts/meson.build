install_data('extract-flow', 'cv-slurm', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')

# extract-flow finds its parts from its own place, so an installed tree can be moved.
install_subdir('extract-flow.d', install_dir: fs.parent(get_option('bindir')) / 'share' / 'cv-tools')

install_data('benchmark.mk', 'benchmark-layouts.mk', install_dir: get_option('datadir') / 'cv-tools')
