# MySQL and MariaDB through their ODBC drivers, which turn zero dates into NULL. So values are read as the server's text.
drivers: maodbc|myodbc|mariadb|mysql
products: MariaDB|MySQL
# An update counts the rows that it finds (2).
attributes: {CHARSET: utf8mb4, OPTION: 2, NO_CACHE: 0}
max_name_bytes: 64
violations: 1260|1264|1265|1292|1300|1301|1364|1365|1366|1406|1411|3819|4025
warnings: show warnings
quoted: "`[^`]*+`"
blocks: (?:begin\s+not\s+atomic|create\s+(?:or\s+replace\s+)?(?:function|procedure|trigger))\b
commits: "(?!\\(|(?:select|with|values|table|insert|replace|update|delete|load|do|call|show|explain|describe|desc|savepoint|release|\
  signal|use|set(?!\\s+(?:password|statement|default)\\b)|rollback\\s+(?:work\\s+)?to|(?:create(?:\\s+or\\s+replace)?|drop)\\s+temporary)\\b).*"

set_up: |
  set sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION',
    time_zone = '+00:00', sql_safe_updates = 0, sql_auto_is_null = 0, sql_select_limit = 18446744073709551615,
    foreign_key_checks = 1, unique_checks = 1, default_storage_engine = InnoDB, default_tmp_storage_engine = InnoDB,
    net_write_timeout = 31536000, innodb_lock_wait_timeout = 31536000,
    max_sort_length = 8192, sort_buffer_size = greatest(@@sort_buffer_size, 2097152);
  set session transaction isolation level read committed
set_up_reading: set session transaction isolation level repeatable read
start_reading: start transaction with consistent snapshot; savepoint davit_read
pause_reading: rollback to savepoint davit_read
set_schema: use {schema}
page_end: select {key} from {table} q {where} order by 1 limit 1 offset 49999

# The native driver takes the same locks.
lock: select get_lock(concat('davit ', left(sha2({name}, 256), 56)), 0)
unlock: select release_lock(concat('davit ', left(sha2({name}, 256), 56)))
guard: select 1 from {table} limit 0 # It keeps the table from being altered. To lock it against writers would commit.

current_schema: select database()
tables: |
  select s.schema_name, t.table_name from information_schema.schemata s
  left join (select table_schema, table_name from information_schema.tables where lower(table_schema) = lower({schema})) t
    on cast(t.table_schema as binary) = cast(s.schema_name as binary) and lower(t.table_name) = lower({name})
  where lower(s.schema_name) = lower({schema})
table: |
  select table_type = 'BASE TABLE' and not exists (
      select 1 from information_schema.triggers where event_object_schema = {schema} and event_object_table = {name}),
    table_rows,
    case when e.transactions <> 'YES' then concat('its engine, ', t.engine, ', has no transactions; change it to InnoDB') end
  from information_schema.tables t left join information_schema.engines e on e.engine = t.engine
  where table_schema = {schema} and table_name = {name}
columns: |
  select column_name,
    concat(case when data_type like '%int' and column_type <> 'tinyint(1)'
        then concat(data_type, if(column_type like '%unsigned%', ' unsigned', ''))
        when data_type = 'year' then 'year'
        when column_type in ('time', 'datetime', 'timestamp') then concat(data_type, '(0)')
        else replace(column_type, ' zerofill', '') end,
      coalesce(concat(' collate ', collation_name), ''),
      if(data_type = 'datetime' and column_comment = 'timestamptz', ' comment ''timestamptz''', '')),
    is_nullable = 'NO', coalesce(column_default, 'NULL') <> 'NULL' or extra like '%auto_increment%',
    extra regexp '(virtual|stored) generated', 0,
    collation_name not regexp if(data_type = 'char', '_bin$', '_(nopad|0900)_bin$')
  from information_schema.columns where table_schema = {schema} and table_name = {name} order by ordinal_position
constraints: |
  select if(index_name = 'PRIMARY', 'primary', 'unique'), index_name, column_name, null, null, null, null, null, null, seq_in_index
  from information_schema.statistics where table_schema = {schema} and table_name = {name} and non_unique = 0
    and index_name not in (select index_name from information_schema.statistics
      where table_schema = {schema} and table_name = {name} and (column_name is null or sub_part is not null))
  union all
  select 'foreign', k.constraint_name, column_name, null, referenced_table_schema, k.referenced_table_name,
    referenced_column_name, delete_rule, update_rule, ordinal_position
  from information_schema.key_column_usage k join information_schema.referential_constraints r
    on r.constraint_schema = {schema} and r.table_name = {name} and r.constraint_name = k.constraint_name
  where k.table_schema = {schema} and k.table_name = {name} and k.referenced_table_name is not null
  union all
  select 'check', k.constraint_name, column_name, concat('(', replace(check_clause, '`', '"'), ')'), null, null, null, null, null,
    ordinal_position
  from information_schema.check_constraints k
  join information_schema.columns c on c.table_schema = {schema} and c.table_name = {name}
    and instr(check_clause, concat('"', column_name, '"')) + instr(check_clause, concat('`', column_name, '`')) > 0
  where k.constraint_schema = {schema} /*M! and k.table_name = {name} */ and k.constraint_name in (
    select constraint_name from information_schema.table_constraints where table_schema = {schema} and table_name = {name})
  order by 1, 2, 10
objects: |
  select case table_type when 'BASE TABLE' then 'table' else lower(table_type) end, table_name, null, null
  from information_schema.tables where table_schema = {schema}
  union all
  select 'index', index_name, table_name, case when index_type = 'BTREE' and count(column_name) = count(*) and count(sub_part) = 0
    then concat('[', group_concat(json_quote(column_name) order by seq_in_index), ']') end
  from information_schema.statistics where table_schema = {schema} and non_unique = 1 group by table_name, index_name, index_type
  order by 2

column_types:
  tinyint\(1\)|bit\(1\): boolean
  tinyint(?:\sunsigned)?|smallint|year(?:\sunsigned)?: smallint
  smallint unsigned|mediumint(?:\sunsigned)?|int: int
  bit\(64\): bytes
  int unsigned|bigint|bit\(\d+\): bigint
  bigint unsigned: decimal(20,0)
  (decimal\(.*\))(?:\sunsigned)?: \1
  float.*: real
  double.*: double
  varchar\(([1-9]\d*)\) collate .*: varchar(\1)
  char\(([1-9]\d*)\) collate .*: char(\1)
  # In a query, a size may be that of tonight's values.
  .* collate .*|(?:var)?char\(\d+\): text
  json: json
  uuid: uuid
  date: date
  time(\(\d\)): time\1
  datetime(\(\d\)): timestamp\1
  (?:datetime|timestamp)(\(\d\)).*: timestamptz\1
  .*blob|(?:var)?binary.*: bytes
own_types: |-
  (?!(?:varchar\(\d+\)|longtext) collate utf8mb4_(?:nopad|0900)_bin$|char\(\d+\) collate utf8mb4_bin$|(?:smallint|int|bigint|float|double|date|longblob|decimal\(.*\))$|time\(|datetime).*
read:
  other: cast({value} as char)
  boolean: cast({value} + 0 as char)
  bigint: cast({value} + 0 as char)
  real: cast({value} as double)
  double: "{value}"
  bytes: "{value}"
# The driver opens a converter for each value in UTF-16.
utf8_as_bytes: true
write:
  # A column would take bytes to be in its own character set.
  other: convert({value} using utf8mb4)
  bytes: "{value}"
  # A bit column would take the text 1 for the byte 49, and a year column the text 0 for 2000.
  boolean: cast({value} as signed)
  smallint: cast({value} as signed)
  bigint: cast({value} as signed)
  # The shortest text of the greatest real is, as a double, beyond it.
  real: least(greatest(cast({value} as double), -3.4028234663852886e38), 3.4028234663852886e38)
# MariaDB's driver makes a round trip for each element of an array that is bound by rows.
rows_per_insert: 128
