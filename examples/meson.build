starter_files = import('gnome').compile_resources('starter-files', 'starter.xml', c_name: 'dv_starter')
