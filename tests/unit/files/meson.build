test('local files', executable('test-local', 'test-local.c', dependencies: files))
reading = static_library('reading', 'reading.c', dependencies: files)
foreach name : ['reader', 'reader-examples', 'reader-properties']
  test('files-' + name, executable('test-' + name, 'test-' + name + '.c', link_with: reading, dependencies: files), suite: 'unit')
endforeach
