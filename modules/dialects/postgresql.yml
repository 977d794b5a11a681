holds: {list: json, struct: json}
holds_nul: false
history_index: true
types:
  boolean: boolean
  smallint: smallint
  int: integer
  bigint: bigint
  decimal: numeric({p},{s})
  long_decimal: numeric
  long_decimal(p): numeric({p},{s})
  real: real
  double: double precision
  text: text
  text(p): varchar({p})
  char: bpchar
  char(p): char({p})
  bytes: bytea
  date: date
  time: time
  time(p): time({p})
  timestamp: timestamp
  timestamp(p): timestamp({p})
  timestamptz: timestamptz
  timestamptz(p): timestamptz({p})
  interval: interval
  interval(p): interval({p})
  uuid: uuid
  json: json
fragments:
  work_name(name): pg_temp.<%= name %>
  work_table(table, definitions): create temp table <%= table %> (<%= definitions %>) on commit drop
  work_query(table): create temp table <%= table %> on commit drop as
  # Nothing analyses a temporary table by itself.
  analyze(table, list): |-
    analyze <%= table %><%= list.length ? " (" + names(list) + ")" : "" %>
  # The default cost is that of a spinning disk, and has the planner read a whole table to find a hundredth of it.
  tune(): set local random_page_cost = 1.1
  as_text(value): cast(<%= value %> as text) collate "C"
  # IS NOT DISTINCT FROM cannot be hashed, but the equality of arrays can, and it calls NULLs equal.
  same_or_null(one, other): array[<%= one %>] = array[<%= other %>]
  advance_sequence(column, rows): |
    select setval(<%= quoteText(column.sequence) %>, m.highest)
    from (select cast(max(<%= column %>) as bigint) as highest from <%= rows %>) m, <%= column.sequence %> s
    where m.highest > s.last_value or (m.highest = s.last_value and not s.is_called)
  unique(list): create unique index on <%= target %> (<%= names(list) %>)
  history_indexes(): |
    create unique index on <%= target %> (<%= names(columns.key) %>) where <%= history.current %>;
    create index on <%= target %> (<%= names(columns.key) %>) where not <%= history.current %>
  # A function that gives the server's reason for refusing a text as a value of a type, or NULL.
  refusal_function(): |
    create or replace function pg_temp.davit_refusal(value text, type text) returns text language plpgsql strict as $$
    begin
      execute format('select cast(%L as %s)', value, type);
      return null;
    exception when data_exception or integrity_constraint_violation or syntax_error_or_access_rule_violation then
      return sqlerrm;
    end $$
  refusal(value, type): pg_temp.davit_refusal(<%= value %>, <%= quoteText(typeSql(type)) %>)
