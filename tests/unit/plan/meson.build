if not is_variable('drivers')
  subdir_done()
endif

test('plan-query', executable('test-query', 'test-query.c', dependencies: plan), timeout: 120)
