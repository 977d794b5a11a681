test('local files', executable('test-local', 'test-local.c', dependencies: files))
