plan_needs = [project]
plan = declare_dependency(
  link_with: static_library('plan', files(
    'query.c',
    'query-filter.c',
    'query-foreign.c',
    'query-origin.c',
    'query-text.c',
    'query-walk.c',
  ), dependencies: plan_needs),
  dependencies: plan_needs)
