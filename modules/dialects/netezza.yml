# IBM Netezza Performance Server, 7.2.1 or later. It has not been run against a server.
extends: classic
holds: {boolean: smallint, timestamptz: varchar(40)}
text_letters: {key: 250, other: 1000} # A row has room for 65,535 bytes, and a letter takes four.
upper_case: true
enforces_keys: false
ddl_commits: true # A column cannot be added within a transaction.
types:
  boolean: byteint
  text: nvarchar(1000)
  text(p): nvarchar({p})
  text(p>16000): nvarchar(16000)
  char: nvarchar(1000)
  char(p): nchar({p})
  bytes: varbinary(4000)
  time: time
  timestamp: timestamp
statements:
  first_row: limit 1
  savepoint: ""
  state_table: create table {schema}.{table} ({columns}) distribute on random
  state_index: ""
state_types: {word: varchar(40), name: nvarchar(200), line: nvarchar(1000), text: nvarchar(4000)}

fragments:
  # Work tables are distributed by the key, so that they join without moving rows.
  distribution(table): |
    <% var key = (table.key || []).slice(0, 4); %>
    distribute on <%= key.length ? "(" + names(key) + ")" : "random" %>
  work_table(table, definitions): create temp table <%= table %> (<%= definitions %>) <%= dialect.distribution(table) %>
  work_query(table): create temp table <%= table %> as (
  kept_table(table, definitions): |
    drop table <%= table %> if exists;
    create table <%= table %> (<%= definitions %>) <%= dialect.distribution(table) %>
  kept_query(table): |
    drop table <%= table %> if exists;
    create table <%= table %> as (
  work_query_end(table): |
    ) <%= dialect.distribution(table) %>
  drop_work_table(table): drop table <%= table %> if exists
  create_suffix(): <%= dialect.distribution(columns) %>

  delete_where(table, condition): delete from <%= table %> where rowid in (select t.rowid from <%= table %> t where <%= condition %>)
  delete_using(table, source, condition): |
    delete from <%= table %> where rowid in (select t.rowid from <%= table %> t, <%= source %> where <%= condition %>)

  # A subquery may depend on the outer row only by an equality with one side for each.
  same_or_null(one, other): coalesce('.' || <%= one %>, '') = coalesce('.' || <%= other %>, '')
  shown(value): cast(<%= value %> as nvarchar(200))
  first_rows(count): limit <%= count %>
  history_indexes(): ""
  # Until it is groomed, an altered table has versions, and MERGE refuses it.
  add_column(table, column, rest): |
    alter table <%= table %> add column <%= column %> <%= typeSql(column.type) %><%= rest %>;
    groom table <%= table %> versions
  widen_column(column): |
    <% if (!/varchar|varying/.test(typeSql(column.type))) throw new Error("Netezza can only lengthen a varchar; make " + column + " a " + typeSql(column.type) + " yourself"); %>
    alter table <%= target %> modify column (<%= column %> <%= typeSql(column.type) %>);
    groom table <%= target %> versions

  # A varchar holds Latin-9.
  outside_type(value, type, spelling): |
    <% var size = /\((\d+)\)/.exec(spelling); %>
    <% if (spelling === "byteint" && type.kind !== "boolean") { %>
    <%= value %> not between -128 and 127
    <% } else if (type.kind === "bytes") { %>
    octet_length(<%= value %>) > <%= size[1] %>
    <% } else if (/^char/.test(spelling)) { %>
    <%= dialect.outside_letters(value, "\\x00-\\x7F\\xA0-\\xA3\\xA5\\xA7\\xA9-\\xB3\\xB5-\\xB7\\xB9-\\xBB\\xBF-\\xFF€ŠšŽžŒœŸ") %>
    <% } else if (type.is_text && size && size[1] != type.precision) { %>
    length(<%= value %>) > <%= size[1] %>
    <% } %>
