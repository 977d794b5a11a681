files_needs = [base, dependency('zlib'), dependency('libzstd')]
files = declare_dependency(
  link_with: static_library('files', files(
    'layout.c',
  ), dependencies: files_needs),
  dependencies: files_needs)
