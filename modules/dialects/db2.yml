# IBM Db2 for Linux, UNIX and Windows, 11.5 or later. It has not been run against a server.
extends: classic
holds: {boolean: smallint, time: varchar(15), timestamptz: varchar(40)} # Its time has no fraction, and nothing has a zone.
text_letters: {key: 100, other: 1000}
upper_case: true
keys_first: true
foreign_actions: false # ON UPDATE can only refuse.
types:
  boolean: smallint
  decimal(p>31): decimal(31,{s})
  text: varchar(1000 codeunits32)
  text(p): varchar({p} codeunits32)
  text(p>8168): clob(1g)
  char: varchar(1000 codeunits32)
  char(p): char({p} codeunits32)
  char(p>63): varchar({p} codeunits32)
  bytes: blob(1g)
  time: time
statements:
  state_turn: update {schema}.{table} set version = version
  savepoint: savepoint davit_step on rollback retain cursors
  create_index: create index {schema}.{index} on {schema}.{table} ({columns})
  state_index: create index {schema}.{index} on {schema}.{table} ({columns})
  earlier: cast({value} as timestamp) - {seconds} seconds
state_types: {word: varchar(40), name: varchar(300), line: varchar(1000), text: clob(1g)}

fragments:
  work_name(name): session.<%= name %>
  work_table(table, definitions): declare global temporary table <%= table %> (<%= definitions %>) with replace on commit preserve rows
  work_query(table): declare global temporary table <%= table %> as (
  kept_query(table): |
    drop table if exists <%= table %>;
    create table <%= table %> as (
  work_query_end(table): |
    ) with data<%= option.keep_work_tables ? "" : " with replace on commit preserve rows" %>

  # = takes no large object, pads texts and bit data with spaces, and follows a collation that may ignore letter case.
  as_text(value): hash(<%= value %>, 2) # SHA-256
  differ(one, other, type): |
    <% var whole = type && type.kind === "bytes" ? dialect.as_text : String; %>
    not (<%= dialect.alike(whole(one), whole(other)) %>)
  row_number(window): row_number() over (<%= window %>)
  no_table(): from sysibm.sysdummy1
  widen_column(column): |
    <% if (!/^varchar/.test(typeSql(column.type))) throw new Error("Db2 takes no rows after such a change of type until a REORG; make " + column + " a " + typeSql(column.type) + " yourself"); %>
    alter table <%= target %> alter column <%= column %> set data type <%= typeSql(column.type) %>

  outside_type(value, type, spelling): |
    <% var size = /\((\d+)(\)| octets| codeunits16)/.exec(spelling); %>
    <% if (type.kind === "decimal" && type.precision > 31) { %>
    abs(<%= value %>) >= <%= "1" + Array(Math.max(32 - type.scale, 1)).join("0") %>
    <% } else if (type.kind === "long_decimal") { %>
    length(trim(translate(<%= value %>, '-.', ''), '0')) > <%= size ? size[1] : 34 %>
    <% } else if (type.kind === "bytes" && size) { %>
    octet_length(<%= value %>) <%= /^(binary|char)/.test(spelling) ? "<>" : ">" %> <%= size[1] %>
    <% } else if (type.is_text && size) { %>
    <%= size[2] === " codeunits16" ? dialect.utf16_length(value) : "strlen(" + value + ")" %> > <%= size[1] %>
    <% } %>
