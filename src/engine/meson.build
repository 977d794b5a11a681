engine = declare_dependency(
  link_with: static_library('engine', files(
    'values.c',
    'values-exact.c',
    'values-hash.c',
  ), dependencies: base),
  dependencies: base)
