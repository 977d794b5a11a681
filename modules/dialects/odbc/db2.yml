drivers: db2
products: DB2/.*
attributes: {AllowInterleavedGetData: 1, LongDataCompat: 1, Patch2: 15} # The last makes the decimal mark a point.
max_name_bytes: 128
blocks: (?:begin|create\s+(?:or\s+replace\s+)?(?:function|procedure|trigger))\b
commits: commit\b.*

set_up: set current isolation = cs
set_schema: set current schema {schema}

# The manual calls these functions only in compound statements. 1 is a timeout, and 4 a lock that the session has.
lock: |
  begin
    declare outcome integer default 1;
    while outcome = 1 do set outcome = dbms_lock.request({id}, dbms_lock.x_mode, 5, false); end while;
    if outcome not in (0, 4) then signal sqlstate '75001' set message_text = 'DBMS_LOCK refuses a lock'; end if;
  end
unlock: begin declare outcome integer; set outcome = dbms_lock.release({id}); end
guard: lock table {table} in share mode

current_schema: select rtrim(current schema) from sysibm.sysdummy1
tables: |
  select rtrim(s.schemaname), t.tabname from syscat.schemata s
  left join syscat.tables t on t.tabschema = s.schemaname and upper(t.tabname) = upper({name})
  where upper(s.schemaname) = upper({schema})
table: |
  select case when type = 'T' and not exists (
      select 1 from syscat.triggers g where g.tabschema = t.tabschema and g.tabname = t.tabname) then 1 else 0 end,
    nullif(card, -1)
  from syscat.tables t where tabschema = {schema} and tabname = {name}
# Every collation calls "a" and "a " equal.
columns: |
  select colname,
    lower(typename || case
      when typename = 'DECIMAL' then '(' || length || ',' || scale || ')'
      when typename = 'DECFLOAT' then case length when 8 then '(16)' else '(34)' end
      when typename = 'TIMESTAMP' then '(' || scale || ')'
      when typename in ('CHARACTER', 'VARCHAR') and codepage = 0 then '(' || length || ') for bit data'
      when typename in ('CHARACTER', 'VARCHAR', 'GRAPHIC', 'VARGRAPHIC')
        then '(' || coalesce(stringunitslength, length) || coalesce(' ' || typestringunits, '') || ')'
      when typename in ('BINARY', 'VARBINARY', 'BLOB', 'CLOB', 'DBCLOB') then '(' || length || ')'
      else '' end),
    case nulls when 'N' then 1 else 0 end, case when c.default is not null or identity = 'Y' then 1 else 0 end,
    case when generated = 'A' and identity = 'N' then 1 else 0 end, 0, case when codepage > 0 then 1 else 0 end
  from syscat.columns c where tabschema = {schema} and tabname = {name} and hidden = ' ' order by colno
constraints: |
  select case i.uniquerule when 'P' then 'primary' else 'unique with nulls' end, i.indname, c.colname,
    cast(null as varchar(30000 octets)), cast(null as varchar(128)), cast(null as varchar(128)), cast(null as varchar(128)),
    cast(null as varchar(8)), cast(null as varchar(8)), c.colseq
  from syscat.indexes i join syscat.indexcoluse c on c.indschema = i.indschema and c.indname = i.indname and c.colorder <> 'I'
  where i.tabschema = {schema} and i.tabname = {name} and i.uniquerule in ('P', 'U') and i.viewname is null and i.nullkeys = 'Y'
  union all
  select 'foreign', r.constname, c.colname, null, rtrim(r.reftabschema), r.reftabname, p.colname,
    case r.deleterule when 'C' then 'cascade' when 'N' then 'set null' end, null, c.colseq
  from syscat.references r
  join syscat.tabconst e on e.constname = r.constname and e.tabschema = r.tabschema and e.tabname = r.tabname and e.enforced = 'Y'
  join syscat.keycoluse c on c.constname = r.constname and c.tabschema = r.tabschema and c.tabname = r.tabname
  join syscat.keycoluse p on p.constname = r.refkeyname and p.tabschema = r.reftabschema and p.tabname = r.reftabname
    and p.colseq = c.colseq
  where r.tabschema = {schema} and r.tabname = {name}
  union all
  select 'check', k.constname, c.colname, cast(k.text as varchar(30000 octets)), null, null, null, null, null, 0
  from syscat.checks k join syscat.colchecks c on c.constname = k.constname and c.tabschema = k.tabschema and c.tabname = k.tabname
  join syscat.tabconst e on e.constname = k.constname and e.tabschema = k.tabschema and e.tabname = k.tabname and e.enforced = 'Y'
  where k.tabschema = {schema} and k.tabname = {name} and k.type = 'C'
  order by 2, 10
objects: |
  select case type when 'T' then 'table' else 'view' end, tabname, cast(null as varchar(128)), cast(null as varchar(4000))
  from syscat.tables where tabschema = {schema}
  union all
  select 'index', indname, tabname, (
      select '[' || listagg('"' || replace(replace(colname, '\', '\\'), '"', '\"') || '"', ',') within group (order by colseq) || ']'
      from syscat.indexcoluse c where c.indschema = i.indschema and c.indname = i.indname and i.viewname is null)
  from syscat.indexes i where tabschema = {schema} and uniquerule = 'D' and indextype in ('REG', 'CLUS')
  order by 2

column_types:
  boolean: boolean
  smallint: smallint
  integer: int
  bigint: bigint
  decimal(\(.*\)): decimal\1
  decfloat.*: decimal
  real: real
  double: double
  .* for bit data.*|(?:var)?binary.*|blob.*: bytes
  var(?:char|graphic)\((\d+).*: varchar(\1)
  (?:char|character|graphic)\((\d+).*: char(\1)
  (?:db)?clob.*: text
  date: date
  time(?:\(0\))?: time(0)
  timestamp\(([0-6])\): timestamp(\1)
  timestamp.*: timestamp
# A graphic is UTF-16, and so has another hash than the same text in a varchar.
own_types: boolean|decfloat.*|.*octets\)|.*(?:bit data|binary.*|graphic.*|lob.*)
uncompared_types: boolean|decfloat.*
