install_data('README.md', install_dir: share_dir / 'data')
foreach folder : ['motorcycle', 'photos', 'sequence']
  install_subdir(folder, install_dir: share_dir / 'data')
endforeach
