drivers: msodbcsql|sql server|tdsodbc|freetds
products: Microsoft SQL Server
attributes: {MARS_Connection: "yes", LongAsMax: "yes"} # Several results open at once; a long text is no ntext.
max_name_bytes: 128
violations: 220|232|241|242|245|515|547|2601|2627|2628|8114|8115|8152
quoted: |-
  \[(?:[^\]]|\]\])*+\]|(?<!\w)N(?:'[^']*+')++
blocks: (?:declare|if|begin|while|(?:create|alter|create\s+or\s+alter)\s+(?:proc|procedure|function|trigger))\b
commits: commit\b.*
statement_end: ; # MERGE needs it.
text_prefix: N # Or a text is in the database's code page.

set_up: |
  set quoted_identifier, ansi_nulls, ansi_padding, ansi_warnings, ansi_null_dflt_on, arithabort, concat_null_yields_null on;
  set nocount, xact_abort, numeric_roundabort off;
  set dateformat ymd;
  set textsize 2147483647;
  set transaction isolation level read committed
set_up_reading: |
  if (select snapshot_isolation_state from sys.databases where database_id = db_id()) = 1 set transaction isolation level snapshot

lock: |
  declare @outcome int;
  exec @outcome = sp_getapplock @Resource = 'davit {hash}', @LockMode = 'Exclusive', @LockOwner = 'Session', @LockTimeout = 0;
  select case when @outcome >= 0 then 1 when @outcome = -1 then 0 end
unlock: exec sp_releaseapplock @Resource = 'davit {hash}', @LockOwner = 'Session'
guard: select top 1 1 from {table} with (tablock, holdlock)

current_schema: select schema_name()
tables: |
  select s.name, o.name from sys.schemas s
  left join sys.objects o on o.schema_id = s.schema_id and o.type in ('U', 'V', 'SN') and upper(o.name) = upper({name})
  where upper(s.name) = upper({schema})
table: |
  select case when exists (select 1 from sys.triggers where parent_id = t.object_id) then 0 else 1 end,
    (select sum(rows) from sys.partitions where object_id = t.object_id and index_id in (0, 1)),
    (select top 1 'its index ' + name + ' would drop rows unasked; turn IGNORE_DUP_KEY off' from sys.indexes
     where object_id = t.object_id and ignore_dup_key = 1 and is_disabled = 0)
  from sys.tables t where object_id = object_id(quotename({schema}) + '.' + quotename({name}))
# Every collation calls "a" and "a " equal.
columns: |
  select c.name,
    concat(b.name, case
      when b.name in ('decimal', 'numeric') then concat('(', c.precision, ',', c.scale, ')')
      when b.name in ('time', 'datetime2', 'datetimeoffset') then concat('(', c.scale, ')')
      when b.name like '%char' or b.name like '%binary' then
        concat('(', iif(c.max_length < 0, 'max', ltrim(str(c.max_length / iif(b.name like 'n%', 2, 1)))), ')') end,
      ' collate ' + c.collation_name collate database_default),
    1 - c.is_nullable, iif(c.default_object_id <> 0 or c.is_identity = 1, 1, 0),
    iif(c.is_computed = 1 or c.generated_always_type <> 0 or b.name = 'timestamp', 1, 0), cast(c.is_identity as int),
    iif(c.collation_name is null, 0, 1)
  from sys.columns c
  cross apply (select coalesce(type_name(c.system_type_id), type_name(c.user_type_id)) collate database_default as name) b
  where c.object_id = object_id(quotename({schema}) + '.' + quotename({name})) order by c.column_id
constraints: |
  declare @table int = object_id(quotename({schema}) + '.' + quotename({name}));
  select iif(i.is_primary_key = 1, 'primary', 'unique with nulls'), i.name, col_name(@table, c.column_id), i.filter_definition,
    null, null, null, null, null, c.key_ordinal
  from sys.indexes i join sys.index_columns c on c.object_id = i.object_id and c.index_id = i.index_id and c.key_ordinal > 0
  where i.object_id = @table and i.is_unique = 1 and i.is_disabled = 0
  union all
  select 'foreign', k.name, col_name(@table, c.parent_column_id), null, object_schema_name(k.referenced_object_id),
    object_name(k.referenced_object_id), col_name(k.referenced_object_id, c.referenced_column_id),
    replace(k.delete_referential_action_desc, '_', ' '), replace(k.update_referential_action_desc, '_', ' '), c.constraint_column_id
  from sys.foreign_keys k join sys.foreign_key_columns c on c.constraint_object_id = k.object_id
  where k.parent_object_id = @table and k.is_disabled = 0
  union all
  select 'check', k.name, c.name, k.definition, null, null, null, null, null, c.column_id
  from sys.check_constraints k join sys.columns c on c.object_id = @table and charindex(quotename(c.name), k.definition) > 0
  where k.parent_object_id = @table and k.is_disabled = 0
  order by 2, 10
objects: |
  select case type when 'U' then 'table' when 'V' then 'view' when 'TR' then 'trigger' else 'sequence' end, name,
    object_name(parent_object_id), null
  from sys.objects where schema_id = schema_id({schema}) and type in ('U', 'V', 'TR', 'SO') and is_ms_shipped = 0
  union all
  select 'index', i.name, t.name, (
      select '[' + string_agg('"' + string_escape(col_name(c.object_id, c.column_id), 'json') + '"', ',') within group (order by c.key_ordinal) + ']'
      from sys.index_columns c where c.object_id = i.object_id and c.index_id = i.index_id and c.key_ordinal > 0 and i.has_filter = 0)
  from sys.indexes i join sys.tables t on t.object_id = i.object_id
  where t.schema_id = schema_id({schema}) and i.name is not null and i.is_unique = 0
  order by 2

column_types:
  bit: boolean
  tinyint(?:\sunsigned)?|smallint: smallint
  int: int
  bigint: bigint
  (?:decimal|numeric)(\(.*\)): decimal\1
  money: decimal(19,4)
  smallmoney: decimal(10,4)
  real: real
  float: double
  n?varchar\(([1-9]\d*)\).*: varchar(\1)
  n?char\((\d+)\).*: char(\1)
  (?:n?varchar|n?text)\b.*: text
  (?:var)?binary\(.*|image|timestamp: bytes
  date: date
  time\(([0-6])\): time(\1)
  time\b.*: time
  datetime2\(([0-6])\): timestamp(\1)
  datetime2.*: timestamp
  datetime(?:\(3\))?: timestamp(3)
  smalldatetime.*: timestamp(0)
  datetimeoffset\(([0-6])\): timestamptz(\1)
  datetimeoffset.*: timestamptz
  uniqueidentifier: uuid
own_types: tinyint|.*money|(?:small)?datetime|(?:var)?binary\(\d+\)|(?:var)?char.*|n?text.*|.* collate (?!Latin1_General_100_BIN2$).*
uncompared_types: bit|(?:small)?datetime|uniqueidentifier
