subdir('base')
subdir('io')
subdir('cli')
subdir('batch')
