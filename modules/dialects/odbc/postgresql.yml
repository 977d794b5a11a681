# PostgreSQL through psqlODBC. Its own conversions drop offsets, eras and infinities, so values are read as the server's text.
drivers: psqlodbc|postgresql
products: PostgreSQL
attributes:
  BoolsAsChar: 0
  ByteaAsLongVarBinary: 1
  LFConversion: 0
  MaxVarcharSize: 255
  UnknownSizes: 0
  UseServerSidePrepare: 1
  BatchSize: 1
  UseDeclareFetch: 1
  Fetch: 8192
  Protocol: 7.4-0 # No savepoint around each statement.
  CommLog: 0 # Debian turns it on, and it holds every statement.
max_name_bytes: 63
quoted: |-
  (?<!\w)E'(?:[^'\\]|\\.|'')*+'|(?<!\w)(?<tag>\$(?:[a-z_]\w*)?\$).*?\k<tag>

set_up: |
  select set_config('DateStyle', 'ISO', false), set_config('IntervalStyle', 'postgres', false),
    set_config('extra_float_digits', '3', false), set_config('bytea_output', 'hex', false),
    set_config('standard_conforming_strings', 'on', false), set_config('array_nulls', 'on', false),
    set_config('xmloption', 'content', false), set_config('TimeZone', 'UTC', false), set_config('jit', 'off', false),
    set_config('client_min_messages', 'warning', false), set_config('synchronize_seqscans', 'off', false),
    set_config('cursor_tuple_fraction', '1', false), set_config('default_transaction_isolation', 'read committed', false),
    (select set_config('lc_monetary', 'C', false) where scale('0'::money::numeric) = 2),
    (select set_config('client_connection_check_interval', '250', false)
     where current_setting('client_connection_check_interval', true) = '0' and strpos(version(), 'linux') > 0)
set_up_reading: set session characteristics as transaction isolation level repeatable read
start_reading: savepoint davit_read
pause_reading: rollback to savepoint davit_read
set_schema: set search_path = {schema}, public
set_timezone: set time zone {timezone}

# The native driver takes the same locks.
lock: select pg_try_advisory_lock(cast('{hash}' as bigint))::int
unlock: select pg_advisory_unlock(cast('{hash}' as bigint))
guard: lock table {table} in share row exclusive mode

current_schema: select current_schema()
tables: |
  select nspname, relname from pg_namespace n
  left join pg_class c on relnamespace = n.oid and relkind in ('r', 'p', 'v', 'm', 'f')
    and lower(relname collate "default") = lower({name})
  where lower(nspname collate "default") = lower({schema})
table: |
  select (relkind = 'r' and not relhasrules and not relrowsecurity and not relhassubclass
      and not exists (select from pg_trigger where tgrelid = c.oid and not tgisinternal))::int,
    case when relkind in ('r', 'm') then (pg_relation_size(c.oid) * case when relpages > 0 and reltuples > 0
      then reltuples / relpages / 8192 else 1.0 / (28 + 8 * relnatts) end)::bigint end
  from pg_class c where c.oid = format('%I.%I', {schema}, {name})::regclass
columns: |
  with recursive base(attnum, type, modifier, not_null, has_default) as (
    select attnum, atttypid, atttypmod, attnotnull, atthasdef or attidentity <> '' from pg_attribute
    where attrelid = format('%I.%I', {schema}, {name})::regclass and attnum > 0 and not attisdropped
    union all
    select attnum, typbasetype, typtypmod, not_null or typnotnull, has_default or typdefault is not null
    from base join pg_type d on d.oid = type and typtype = 'd')
  select attname, format_type(type, modifier), not_null::int, has_default::int, (attgenerated <> '')::int,
    (attidentity = 'a')::int,
    ((select not collisdeterministic from pg_collation where oid = attcollation) or typname = 'citext')::int,
    coalesce(pg_get_serial_sequence(attrelid::regclass::text, attname), (
      select substring(pg_get_expr(adbin, adrelid) from '^nextval\(''(.*)''::regclass\)$') from pg_attrdef
      where adrelid = attrelid and adnum = a.attnum))
  from base b join pg_type t on t.oid = type and typtype <> 'd'
  join pg_attribute a on attrelid = format('%I.%I', {schema}, {name})::regclass and a.attnum = b.attnum
  order by a.attnum
constraints: |
  select kind, name, a.attname, condition, nspname, p.relname, r.attname, on_delete, on_update
  from (
    select case when indisprimary then 'primary'
        when to_jsonb(i) ->> 'indnullsnotdistinct' = 'true' then 'unique with nulls' else 'unique' end as kind,
      (select relname from pg_class where oid = indexrelid) as name, indrelid as owner,
      (indkey::int2[])[0:indnkeyatts - 1] as numbers, pg_get_expr(indpred, indrelid) as condition,
      0::oid as parent, null::int2[] as parent_numbers, null as on_delete, null as on_update
    from pg_index i where indisunique and indisready and indexprs is null
    union all
    select case contype when 'c' then 'check' else 'foreign' end, conname, conrelid, conkey, pg_get_expr(conbin, conrelid),
      confrelid, confkey,
      case confdeltype when 'c' then 'cascade' when 'n' then 'set null' when 'd' then 'set default' end,
      case confupdtype when 'c' then 'cascade' when 'n' then 'set null' when 'd' then 'set default' end
    from pg_constraint k where contype in ('c', 'f')
      and conrelid is distinct from (select conrelid from pg_constraint where oid = k.conparentid)
  ) k
  cross join unnest(numbers, parent_numbers) with ordinality u(number, parent_number, place)
  join pg_attribute a on a.attrelid = owner and a.attnum = number
  left join pg_class p on p.oid = parent left join pg_namespace n on n.oid = p.relnamespace
  left join pg_attribute r on r.attrelid = parent and r.attnum = parent_number
  where owner = format('%I.%I', {schema}, {name})::regclass
  order by kind <> 'primary', name, kind, place
objects: |
  select case when relkind in ('r', 'p') then 'table' when relkind = 'i' then 'index' when relkind = 'S' then 'sequence'
      else 'view' end, relname, (select relname from pg_class where oid = indrelid),
    case when indexprs is null and indpred is null and relam = 403 then to_json(array(
      select attname from unnest(indkey::int2[]) with ordinality u(number, place)
      join pg_attribute on attrelid = indrelid and attnum = number order by place))::text end
  from pg_class c left join pg_index on indexrelid = c.oid
  where relnamespace = quote_ident({schema})::regnamespace and not relispartition
    and (relkind in ('r', 'p', 'v', 'm', 'S') or (relkind = 'i' and not (indisunique and indexprs is null)))
  order by 2
has_type: select (to_regtype({name}) is not null)::int

column_types:
  # In a query, the driver makes these sizes up where there is none, calls an interval a time, and money a float.
  numeric\(28,6\)|numeric\(\d+,20\d\d\): decimal
  varchar\(255\)|char\(255\)|money as float: text
  time\(32\): interval
  boolean: boolean
  smallint: smallint
  integer: int
  bigint: bigint
  (numeric(?:\(.*\))?): \1
  real: real
  double precision: double
  text|character varying: text
  character varying\((\d+)\): varchar(\1)
  character\((\d+)\): char(\1)
  bytea: bytes
  date: date
  (time(?:stamp)?)(\(\d\))? without time zone: \1\2
  timestamp(\(\d\))? with time zone: timestamptz\1
  timestamp without time zone(\(\d\)): timestamp\1
  (time\(\d\)|timestamptz\(\d\)|interval(?:\(\d\))?): \1
  uuid: uuid
  jsonb?: json
own_types: jsonb
array_types: (?!jsonb?\[).*\[\]
read:
  other: cast({value} as text)
  real: cast({value} as float8)
  double: "{value}"
  bytes: "{value}"
  # Unlike a cast, this gives each type's own text.
  native: case when num_nonnulls({value}) = 1 then format('%s', {value}) end
write:
  timestamptz: cast({value} as timestamp) at time zone 'UTC'
insert: insert into {table} ({columns}) overriding system value values {rows}
write_array:
  boolean: unnest({value}::bool[])
  smallint: unnest({value}::int2[])
  int: unnest({value}::int4[])
  bigint: unnest({value}::int8[])
  decimal: unnest({value}::numeric[])
  long_decimal: unnest({value}::numeric[])
  real: unnest({value}::float4[])
  double: unnest({value}::float8[])
  text: unnest({value}::text[])
  char: unnest({value}::text[])
  date: unnest({value}::date[])
  time: unnest({value}::time[])
  timestamp: unnest({value}::timestamp[])
  uuid: unnest({value}::uuid[])
  timestamptz: unnest({value}::timestamp[]) at time zone 'UTC'
insert_arrays: insert into {table} ({columns}) overriding system value select {values}
utf8_as_bytes: true
bytes_are_c_strings: true
gets_from_blocks: true
rows_per_insert: 128
