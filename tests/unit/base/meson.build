foreach name : ['format', 'guess', 'json-scan', 'parse', 'properties', 'type']
  test('base-' + name, executable('test-' + name, 'test-' + name + '.c', dependencies: base), suite: 'unit')
endforeach
