holds: {list: json, struct: json}
holds_nul: false
nan_decimals: true
history_index: true
limits_by_query: true
plain_words: [and, or, not, is, "null", in, between, case, when, then, else, end, coalesce, abs, "true", "false", like, length]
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
statements:
  unique_with_nulls: unique nulls not distinct ({columns})
  limit_waiting: set lock_timeout = '1min'
  foresee_commit: |
    savepoint davit_deferred; set constraints all immediate; rollback to savepoint davit_deferred;
    release savepoint davit_deferred; discard temp; reset enable_hashjoin; reset random_page_cost
  # This gives the sequence a new file, which goes with the transaction.
  hold_sequence: select 'alter sequence ' || cast({sequence} as regclass) || ' no cycle'
fragments:
  work_name(name): pg_temp.<%= name %>
  work_table(table, definitions): create temp table <%= table %> (<%= definitions %>) on commit drop
  work_query(table): create temp table <%= table %> on commit drop as
  # Nothing analyses a temporary table by itself.
  analyze(table, list): |-
    analyze <%= table %><%= list.length ? " (" + names(list) + ")" : "" %>
  # The default cost is that of a spinning disk, and has the planner read a whole table to find a hundredth of it.
  tune(): set local random_page_cost = 1.1
  # It would hash all the table's rows to find a part of them.
  prefer_indexes(): set local enable_hashjoin = off
  delete_using(table, source, condition): delete from <%= table %> t using <%= source %> where <%= condition %>
  greatest(first, others): greatest(<%= first %>, <%= others.join(", ") %>)
  as_text(value): cast(<%= value %> as text) collate "C"
  # IS NOT DISTINCT FROM cannot be hashed, but the equality of arrays can, and it calls NULLs equal.
  same_or_null(one, other): array[<%= one %>] = array[<%= other %>]
  plain_text(value): <%= value %> collate "default"
  table_from_query(query): |
    <% var required = target.columns.filter(function (c) { return c.not_null; }); %>
    create table <%= target %> as
    <%= query %><% if (required.length) { %>;
    alter table <%= target %> <%= each(required, function (c) { return "alter " + c + " set not null"; }) %><% } %>
  insist(condition): cast(case when not (<%= condition %>) then 'a row has a fault' end as integer) is null
  fits_number(value, from, to, least, greatest): |-
    <% var nan = /decimal/.test(from.kind) && /decimal/.test(to.kind) ? " or " + value + " = 'NaN'" : ""; %>
    (<%= value %> between <%= least %> and <%= greatest %><% if (/decimal/.test(from.kind)) { %> and <%= value %> = round(<%= value %>, <%= to.scale %>)<% } %><%= nan %>)
  advance_sequence(column, rows): |
    select setval(<%= quoteText(column.sequence) %>, m.highest)
    from (select cast(max(<%= column %>) as bigint) as highest from <%= rows %>) m, <%= column.sequence %> s
    where m.highest > s.last_value or (m.highest = s.last_value and not s.is_called)
  unique(list): create unique index on <%= target %> (<%= names(list) %>)
  history_indexes(): |
    create unique index on <%= target %> (<%= names(columns.key) %>) where <%= history.current %>;
    create index on <%= target %> (<%= names(columns.key) %>) where not <%= history.current %>
  # davit_refusal gives the reason for refusing a text as a value of a type, or NULL. The server rounds and cuts some
  # texts unasked, so davit_rounds takes a valid one apart, and reads each part as a wider type too.
  refusal_function(): |
    create or replace function pg_temp.davit_rounds(value text, id oid, modifier int) returns boolean language plpgsql strict as $$
    declare
      t pg_type := (select p from pg_type p where p.oid = id);
      differs boolean;
    begin
      if t.typtype = 'd' then
        return pg_temp.davit_rounds(value, t.typbasetype, t.typtypmod);
      elsif t.typcategory = 'A' and t.typdelim = ',' and t.typinput = 'array_in'::regproc then
        return exists (select from unnest(value::text[]) item where pg_temp.davit_rounds(item, t.typelem, modifier));
      elsif t.typtype = 'c' then
        return exists (
          select from regexp_matches(substr(ltrim(value), 2), '((?:"(?:[^"\\]|\\.)*"|\\.|[^,)"\\])*)[,)]', 'g') with ordinality f(field, n)
          join (select atttypid, atttypmod, row_number() over (order by attnum) as n from pg_attribute
                where attrelid = t.typrelid and attnum > 0 and not attisdropped) a using (n)
          where pg_temp.davit_rounds(regexp_replace(nullif(field[1], ''), '\\(.)|(?!^)"(")|"', '\1\2', 'g'), atttypid, atttypmod));
      elsif t.typtype in ('r', 'm') then
        return exists (
          select from pg_range r, regexp_matches(value, '[^][(){},"]*[0-9][^][(){},"]*', 'g') bound
          where id in (r.rngtypid, (to_jsonb(r) ->> 'rngmultitypid')::oid) and pg_temp.davit_rounds(bound[1], r.rngsubtype, -1));
      elsif id = 'money'::regtype then
        return abs(value::money::numeric) <> ('0' || regexp_replace(value, '[^0-9.]', '', 'g'))::numeric;
      elsif id = 'real'::regtype then
        return value::real::text::float8 <> value::float8 and value::real::float8 <> value::float8;
      elsif id = 'date'::regtype then
        return case when value like '%:%' then value::date <> value::timestamp else false end;
      elsif id in ('name'::regtype, '"char"'::regtype) then
        execute format('select cast(%1$L as %2$s)::text <> %1$L', value, id::regtype) into differs;
      elsif modifier >= 0 then
        execute format('select cast(%1$L as %2$s)::%3$s::text <> cast(%1$L as %3$s)::text and cast(%1$L as %2$s) <> cast(%1$L as %3$s)',
          value, format_type(id, modifier), format_type(id, -1)) into differs;
      end if;
      return coalesce(differs, false);
    end $$;
    create or replace function pg_temp.davit_array(list json) returns text language plpgsql strict as $$
    begin
      return '{' || coalesce((
        select string_agg(case json_typeof(item) when 'array' then pg_temp.davit_array(item) when 'null' then 'NULL'
          else '"' || regexp_replace(item #>> '{}', '["\\]', '\\\&', 'g') || '"' end, ',' order by n)
        from json_array_elements(list) with ordinality e(item, n)), '') || '}';
    end $$;
    create or replace function pg_temp.davit_refusal(value text, type text, id oid, modifier int) returns text language plpgsql strict as $$
    declare
      literal text := value;
    begin
      if type like '%[]' and value ~ '^\s*\[.*\]\s*$' then
        literal := pg_temp.davit_array(value::json);
      end if;
      execute format('select cast(%L as %s)', literal, type);
      return case when pg_temp.davit_rounds(literal, id, modifier) then
        format('"%s" would be rounded or cut as %s; to do that, say so in SQL', left(value, 60), type) end;
    exception when data_exception or integrity_constraint_violation or syntax_error_or_access_rule_violation then
      return sqlerrm;
    end $$
  refusal(value, column): |-
    (select pg_temp.davit_refusal(<%= value %>, format_type(atttypid, atttypmod), atttypid, atttypmod) from pg_attribute
     where attrelid = cast(<%= quoteText(target.sql) %> as regclass) and attname = <%= quoteText(column.name) %>)
