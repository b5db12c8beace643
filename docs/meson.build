# Laid out as in the checkout, so that the pages' links hold.
doc_dir = get_option('datadir') / 'doc' / 'cv-tools'
install_data('../README.md', '../CHANGELOG.md', '../LICENSE', install_dir: doc_dir)
install_subdir('.', install_dir: doc_dir / 'docs', strip_directory: true, exclude_files: 'meson.build')
install_symlink('data', pointing_to: '../../cv-tools/data', install_dir: doc_dir)

# A manual page is made from its program's help, so a cross build needs an exe_wrapper to have them.
# A sanitizer may be unable to start, which must not fail the build.
if meson.can_run_host_binaries() and get_option('b_sanitize') == 'none'
  manual_page = [find_program('python3'), files('../scripts/manual_page.py'),
                 '--version', meson.project_version()]
  overview = []
  foreach name, purpose : purposes
    overview += name + '=' + purpose
    help = custom_target(output: name + '.txt', command: [programs[name], '-h'], capture: true,
                         depend_files: name == 'extract-flow' ? '../scripts/extract-flow.d/options.sh' : [])
    custom_target(output: name + '.1', command: [manual_page, name, purpose, '--help-text', help],
                  capture: true, install: true, install_dir: get_option('mandir') / 'man1')
  endforeach
  custom_target(output: 'cv-tools.7', capture: true,
                command: [manual_page, 'cv-tools', 'command-line tools for classical vision',
                          '--overview', overview],
                install: true, install_dir: get_option('mandir') / 'man7')
endif
