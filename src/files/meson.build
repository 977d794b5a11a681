files_needs = [base, dependency('zlib'), dependency('libzstd')]
files = declare_dependency(
  link_with: static_library('files', files(
    'csv-field.c',
    'draft.c',
    'file.c',
    'find.c',
    'layout.c',
    'local.c',
    'output.c',
    'stage.c',
    'store.c',
    'writer.c',
  ), dependencies: files_needs),
  dependencies: files_needs)
