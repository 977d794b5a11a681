base_needs = [gio, duckdb, jansson, xxhash, cc.find_library('m')]
base = declare_dependency(
  link_with: static_library('base', files(
    'batch.c',
    'error.c',
    'json-scan.c',
    'table.c',
    'type.c',
    'type-fit.c',
    'type-syntax.c',
  ), include_directories: source_root, dependencies: base_needs),
  include_directories: source_root,
  dependencies: base_needs)
