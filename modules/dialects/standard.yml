# What a dialect has unless it says otherwise. A fragment is a template with parameters.
holds: {} # The kind of column that a new table gets, for each kind that the database lacks.
types: {} # Spellings by kind. "kind(p)" is for a precision other than the usual one. Default: the engine's.
compared_as_text: [json, interval, native, engine]
holds_nul: true
history_index: false # It can enforce one current row a key.
fragments:
  work_name(name): <%= name %>
  kept_table(table, definitions): |
    drop table if exists <%= table %>;
    create table <%= table %> (<%= definitions %>)
  kept_query(table): |
    drop table if exists <%= table %>;
    create table <%= table %> as
  drop_work_table(table): ""
  analyze(table, list): ""
  tune(): ""
  as_text(value): cast(<%= value %> as varchar)
  same_or_null(one, other): <%= one %> is not distinct from <%= other %>
  next_value(sequence): nextval(<%= quoteText(sequence) %>)
  advance_sequence(column, rows): ""
  primary_key(list): alter table <%= target %> add primary key (<%= names(list) %>)
  unique(list): create unique index <%= quoteName(target.name + "_" + list[0].name + "_key") %> on <%= target %> (<%= names(list) %>)
  history_indexes(): ""
  add_column(table, column, rest): alter table <%= table %> add column <%= column %> <%= typeSql(column.type) %><%= rest %>
  widen_column(column): alter table <%= target %> alter column <%= column %> type <%= typeSql(column.type) %>
  truncate(): truncate <%= target %>
