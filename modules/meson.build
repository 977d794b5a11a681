built_in_files = import('gnome').compile_resources('built-in-files', 'files.xml', c_name: 'dv_built_in')
