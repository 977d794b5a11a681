base_needs = [gio, duckdb, jansson, xxhash, cc.find_library('m')]
base = declare_dependency(
  link_with: static_library('base', files(
    'error.c',
    'table.c',
  ), include_directories: source_root, dependencies: base_needs),
  include_directories: source_root,
  dependencies: base_needs)
