test('engine-values', executable('test-values', 'test-values.c', dependencies: engine), suite: 'unit')
