support_dep = declare_dependency(dependencies: cli_dep)
