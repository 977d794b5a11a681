drivers: sqora|oracle
products: Oracle.*
attributes: {FBS: 4000000, LOB: T, FWC: T} # A fetch buffer in bytes; long values; Unicode.
max_name_bytes: 128
violations: 1|1400|1407|1426|1438|1722|18\d\d|2290|2291|2292|12899
quoted: |-
  (?<!\w)n?q'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|(?<mark>\S).*?\k<mark>)'
blocks: (?:begin|declare|with\s+function|create\s+(?:or\s+replace\s+)?(?:(?:non)?editionable\s+)?(?:function|procedure|package|trigger|type))\b
commits: "(?:create(?!\\s+private\\s+temporary)|alter(?!\\s+session)|drop(?!\\s+table\\s+ora\\$ptt_)|\
  truncate|rename|comment|analyze|(?:dis)?associate|grant|revoke|audit|noaudit|purge|flashback|commit)\\b.*"

set_up: |
  alter session set time_zone = 'UTC';
  alter session set nls_calendar = 'GREGORIAN' nls_numeric_characters = '.,' nls_comp = binary nls_sort = binary
    nls_date_format = 'YYYY-MM-DD HH24:MI:SS' nls_timestamp_format = 'YYYY-MM-DD HH24:MI:SS.FF'
    nls_timestamp_tz_format = 'YYYY-MM-DD HH24:MI:SS.FF TZH:TZM' nls_nchar_conv_excp = true
start_reading: set transaction read only
set_schema: alter session set current_schema = {schema}
set_timezone: alter session set time_zone = {timezone}

# The user needs EXECUTE on DBMS_LOCK. Mode 6 is exclusive; the answer 1 is a timeout, and 4 a lock that the session has.
# In any other character set, Oracle replaces the letters that it lacks.
lock: |
  select case when value not in ('AL32UTF8', 'UTF8') then 'its character set, ' || value || ', would replace letters unasked'
    else decode(dbms_lock.request(id => {id}, lockmode => 6, timeout => 0), 0, '1', 4, '1', 1, '0') end
  from nls_database_parameters where parameter = 'NLS_CHARACTERSET'
unlock: select dbms_lock.release(id => {id}) from dual
guard: lock table {table} in exclusive mode

current_schema: select sys_context('userenv', 'current_schema') from dual
tables: |
  select distinct u.username, o.object_name from all_users u
  left join all_objects o on o.owner = u.username and o.object_type in ('TABLE', 'VIEW', 'SYNONYM')
    and upper(o.object_name) = upper({name})
  where upper(u.username) = upper({schema})
table: |
  select case when exists (select 1 from all_triggers g where g.table_owner = t.owner and g.table_name = t.table_name)
    then 0 else 1 end, num_rows
  from all_tables t where owner = {schema} and table_name = {name}
columns: |
  select column_name,
    lower(case
      when data_type = 'NUMBER' and data_scale is not null then 'number(' || nvl(data_precision, 38) || ',' || data_scale || ')'
      when data_type in ('VARCHAR2', 'CHAR') then data_type || '(' || char_length || decode(char_used, 'C', ' char)', ' byte)')
      when data_type in ('NVARCHAR2', 'NCHAR') then data_type || '(' || char_length || ')'
      when data_type = 'RAW' then 'raw(' || data_length || ')'
      when data_type = 'FLOAT' then 'float(' || data_precision || ')'
      else data_type end),
    decode(nullable, 'N', 1, 0), case when default_length > 0 or identity_column = 'YES' then 1 else 0 end,
    decode(virtual_column, 'YES', 1, 0), 0, case when collation not in ('BINARY', 'USING_NLS_COMP') then 1 else 0 end
  from all_tab_cols where owner = {schema} and table_name = {name} and hidden_column = 'NO' order by column_id
# A check that only says NOT NULL is a fact of its column. A long one may be cut, and is left to the database.
constraints: |
  select decode(k.constraint_type, 'P', 'primary', 'U', 'unique', 'R', 'foreign', 'check'), k.constraint_name, c.column_name,
    k.search_condition_vc, p.owner, p.table_name, p.column_name, k.delete_rule
  from all_constraints k
  join all_cons_columns c on c.owner = k.owner and c.constraint_name = k.constraint_name
  left join all_cons_columns p on p.owner = k.r_owner and p.constraint_name = k.r_constraint_name and p.position = c.position
  where k.owner = {schema} and k.table_name = {name} and k.status = 'ENABLED' and k.constraint_type in ('P', 'U', 'R', 'C')
    and (k.constraint_type <> 'C' or (k.search_condition_vc <> '"' || c.column_name || '" IS NOT NULL' and lengthb(k.search_condition_vc) < 3990))
  order by k.constraint_name, c.position
objects: |
  select lower(o.object_type), o.object_name, i.table_name,
    (select json_arrayagg(c.column_name order by c.column_position) from all_ind_columns c
     where c.index_owner = i.owner and c.index_name = i.index_name and i.index_type = 'NORMAL' and i.uniqueness = 'NONUNIQUE')
  from all_objects o left join all_indexes i on o.object_type = 'INDEX' and i.owner = o.owner and i.index_name = o.object_name
  where o.owner = {schema} and o.generated = 'N' and o.object_type in ('TABLE', 'VIEW', 'INDEX', 'SEQUENCE', 'TRIGGER')
    and not exists (select 1 from all_constraints k where k.owner = o.owner and k.index_name = i.index_name)
  order by 2

column_types:
  number\((\d+,-?\d+)\): decimal(\1)
  (?:number|float\(126\)|float)(?:\sas float)?: decimal
  binary_float.*: real
  binary_double.*: double
  n?varchar2\((\d+)(?:\schar| byte)?\): varchar(\1)
  n?char\((\d+)(?:\schar| byte)?\): char(\1)
  n?clob.*|long: text
  raw\(\d+\)|blob|long raw: bytes
  date(?:\(\d\))?: timestamp(0)
  timestamp\(([0-6])\): timestamp(\1)
  timestamp\(\d\): timestamp
  timestamp\(([0-6])\) with (?:local )?time zone: timestamptz(\1)
  timestamp.* time zone.*: timestamptz
own_types: .* byte\)|n(?:var)?char.*|n?clob|raw.*|date|.* local time zone
# An empty text is NULL in a condition too.
uncompared_types: .*char.*|.*lob|.* time zone
read:
  smallint: to_char({value}, 'TM9')
  int: to_char({value}, 'TM9')
  bigint: to_char({value}, 'TM9')
  decimal: to_char({value}, 'TM9')
  long_decimal: to_char({value}, 'TM9')
  # With a sign, 44 BC would be -0044, which Davit takes for 45 BC, as ISO 8601 does.
  timestamp: replace(to_char(cast({value} as timestamp(9)), 'YYYY-MM-DD HH24:MI:SS.FF9 BC', 'nls_date_language = american'), ' AD')
  timestamptz: replace(to_char(sys_extract_utc({value}), 'YYYY-MM-DD HH24:MI:SS.FF9 BC', 'nls_date_language = american'), ' AD')
write:
  real: to_binary_float(replace({value}, 'Infinity', 'INF'))
  double: to_binary_double(replace({value}, 'Infinity', 'INF'))
  timestamp: to_timestamp({value})
  timestamptz: from_tz(to_timestamp({value}), 'UTC')
