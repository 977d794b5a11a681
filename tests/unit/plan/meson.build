test('plan-query', executable('test-query', 'test-query.c', dependencies: plan), timeout: 120)
