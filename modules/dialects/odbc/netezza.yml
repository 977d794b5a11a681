drivers: nzodbc|netezza
products: Netezza.*|NPS.*
max_name_bytes: 128
blocks: create\s+(?:or\s+replace\s+)?procedure\b
commits: (?:truncate|commit)\b.*

set_up: set datestyle to 'ISO'
set_schema: set schema {schema}

# There are no locks for sessions, but whoever makes a table waits until another who is making it has finished.
lock: create table davit_lock_{id} (held integer)

current_schema: select current_schema
# On a system whose names are in lower case, so are the kinds of objects.
tables: |
  select s.schema, o.objname from _v_schema s
  left join _v_object_data o on o.dbname = current_catalog and o.schema = s.schema and upper(o.objname) = upper({name})
    and upper(o.objtype) in ('TABLE', 'SECURE TABLE', 'EXTERNAL TABLE', 'VIEW', 'MATERIALIZED VIEW', 'SYNONYM')
  where upper(s.schema) = upper({schema})
table: select 1, reltuples from _v_table where schema = {schema} and tablename = {name}
# Keys are declared, but not enforced, so there are no `constraints`. Every text is equal to itself with spaces after it.
columns: |
  select attname, lower(trim(format_type)), case when attnotnull then 1 else 0 end, case when coldefault is null then 0 else 1 end,
    0, 0, case when lower(format_type) like '%character%' then 1 else 0 end
  from _v_relation_column where schema = {schema} and name = {name} order by attnum
objects: |
  select lower(objtype), objname, null, null from _v_object_data
  where dbname = current_catalog and schema = {schema} and upper(objtype) in ('TABLE', 'VIEW', 'SEQUENCE') order by 2

column_types:
  boolean: boolean
  byteint|smallint: smallint
  integer: int
  bigint: bigint
  numeric(\(.*\)): decimal\1
  real: real
  double precision: double
  (?:national )?character varying\((\d+)\): varchar(\1)
  (?:national )?character\((\d+)\): char(\1)
  binary varying\(\d+\): bytes
  date: date
  time: time
  timestamp: timestamp
own_types: boolean|byteint|character.*|binary.*
uncompared_types: boolean
read:
  time: cast({value} as varchar(20))
  timestamp: cast({value} as varchar(40))
