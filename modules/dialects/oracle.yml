# Oracle Database 19c or later. It has not been run against a server.
extends: classic
holds_empty_text: false
holds: {boolean: "decimal(1,0)", time: varchar(15), long_decimal: decimal}
text_letters: {key: 250, other: 4000}
compared_as_text: []
ddl_commits: true
upper_case: true
history_index: true
judges_rows: true
foreign_actions: false # It has no ON UPDATE.
types:
  boolean: number(1)
  smallint: number(5)
  int: number(10)
  bigint: number(19)
  decimal: number({p},{s})
  long_decimal: number
  real: binary_float
  double: binary_double
  text: varchar2(4000 char)
  text(p): varchar2({p} char)
  text(p>4000): clob
  char: varchar2(4000 char)
  char(p): char({p} char)
  char(p>500): varchar2(4000 char)
  bytes: blob
  timestamptz: timestamp({p}) with time zone
statements:
  # A schema is a user, and so is not Davit's to make. This fails, and names it.
  create_schema: alter session set current_schema = {schema}
  release_savepoint: ""
  drop_table: drop table {table} purge
  create_index: create index {schema}.{index} on {schema}.{table} ({columns})
  state_index: create index {schema}.{index} on {schema}.{table} ({columns})
  earlier: cast({value} as timestamp) - numtodsinterval({seconds}, 'second')
literals:
  time: "{text}"
  timestamptz: from_tz(TIMESTAMP {utc}, 'UTC')
  other_quotes: |-
    (?<!\w)n?q'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|(?<mark>\S).*?\k<mark>)'
state_types: {word: varchar2(40), name: varchar2(200 char), line: varchar2(4000), text: clob, number: number(19), time: timestamp}

fragments:
  # Only a private temporary table that ends with the transaction is made without a commit.
  work_name(name): ora$ptt_<%= name %>
  work_table(table, definitions): create private temporary table <%= table %> (<%= definitions %>) on commit drop definition
  work_query(table): create private temporary table <%= table %> on commit drop definition as
  kept_table(table, definitions): <%= dialect.kept_query(table) %>
  kept_query(table): <% throw new Error("Oracle would commit half a load to keep its work tables; turn keep_work_tables off"); %>

  update_from(table, pairs, source, match, condition): |
    merge into <%= table %> t
    using <%= source %> on (<%= match %>)
    when matched then update set <%= assignments(pairs, "t") %>
    where <%= condition %>

  typed(text, type): |
    <% if (type.kind === "timestamptz") { %>
    from_tz(cast(<%= text %> as timestamp), 'UTC')
    <% } else { %>
    cast(<%= text %> as <%= typeSql(type) %>)
    <% } %>
  as_text(value): nvl2(<%= value %>, standard_hash(<%= value %>, 'SHA256'), null) # NLSSORT stops at 2,000 bytes.
  shown(value): substr(to_char(<%= value %>), 1, 200)
  same_or_null(one, other): decode(<%= one %>, <%= other %>, 1, 0) = 1
  differ(one, other, type): |
    <% if (type && /lob$/.test(typeSql(type))) { %>
    coalesce(dbms_lob.compare(<%= one %>, <%= other %>), case when <%= one %> is null and <%= other %> is null then 0 else 1 end) <> 0
    <% } else { %>
    decode(<%= one %>, <%= other %>, 0, 1) = 1
    <% } %>
  no_table(): from dual

  # CAST would cut a text.
  widened(value, type): |
    <% need(!/ byte\)|^n(var)?char|lob$/.test(typeSql(type)) && type.kind !== "native", "the database may not store " + value + " as it is in a " + typeSql(type)); %>
    <%= type.is_text && type.kind !== "long_decimal" ? value : "cast(" + value + " as " + typeSql(type) + ")" %>
  fits_length(value, letters): length(<%= value %>) <= <%= letters %>

  next_value(sequence): <%= sequence %>.nextval
  # A row whose indexed values are all NULL is in no index.
  history_indexes(): |
    create unique index <%= target.schema %>.<%= dialect.own_name("NOW") %> on <%= target %> (<%= each(columns.key, function (c) {
      return "case when " + history.current + " = " + history.yes + " then " + c + " end"; }) %>);
    create index <%= target.schema %>.<%= dialect.own_name("KEY") %> on <%= target %> (<%= names(columns.key) %>)
  add_column(table, column, rest): alter table <%= table %> add (<%= column %> <%= typeSql(column.type) %><%= rest %>)
  widen_column(column): alter table <%= target %> modify (<%= column %> <%= typeSql(column.type) %>)

  outside_numbers(value, type): <%= value %> = 0 and signbit(<%= value %>)
  # The calendar is the Julian one before that day, and lacks the ten days before it.
  outside_calendar(value, type): |
    cast(<%= value %> as date) not between date '0001-01-01' and date '9999-12-31'
      or cast(<%= value %> as date) between date '1582-10-05' and date '1582-10-14'
  outside_type(value, type, spelling): |
    <% var size = /\((\d+)( byte)?/.exec(spelling); %>
    <% if (type.kind === "long_decimal") { %>
    not regexp_full_match(<%= value %>, '-?[0-9]{1,125}(\.[0-9]{1,125})?') or length(trim(translate(<%= value %>, '-.', ''), '0')) > 38
    <% } else if (type.kind === "bytes") { %>
    octet_length(<%= value %>) = 0<%= size ? " or octet_length(" + value + ") > " + size[1] : "" %>
    <% } else if (type.is_text) { %>
    <%= value %> = ''<% if (/^n/.test(spelling) && size) { %> or <%= dialect.utf16_length(value) %> > <%= size[1] %><% } else if (size) { %> or strlen(<%= value %>) > <%= size[2] ? size[1] : 4000 %><% } %>
    <% } %>
