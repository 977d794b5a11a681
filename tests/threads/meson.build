thread_notes = static_library('thread-notes', 'engine.c', 'handovers.c', 'locks.c', 'objects.c',
  c_args: '-fno-sanitize=thread', gnu_symbol_visibility: 'hidden', dependencies: [duckdb, gio, jansson])
if get_option('b_sanitize') == 'thread'
  gio += declare_dependency(link_with: thread_notes)
endif
