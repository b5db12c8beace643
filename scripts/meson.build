# extract-flow finds its parts from its own place, so an installed tree can be moved.
install_subdir('extract-flow.d', install_dir: fs.parent(get_option('bindir')) / 'share' / 'cv-tools')

install_data('benchmark.mk', 'benchmark-layouts.mk', install_dir: share_dir)

# Bash loads a command's completion by the command's name. cv-slurm is never typed as a command.
completion_dir = get_option('datadir') / 'bash-completion' / 'completions'
commands = []
foreach name : programs.keys()
  if name != 'cv-slurm'
    commands += name
    install_symlink(name, pointing_to: 'cv-tools', install_dir: completion_dir)
  endif
endforeach
configure_file(input: 'completion.bash', output: 'cv-tools', configuration: {'COMMANDS': ' '.join(commands)},
               install_dir: completion_dir)
