subdir('base')
subdir('io')
subdir('cli')
