# Microsoft SQL Server 2017 or later, and Azure SQL. It has not been run against a server.
extends: classic
holds: {uuid: uuid}
text_letters: {key: 200}
compared_as_text: [text, char, native]
quotes_own_names: false
keys_first: true
history_index: true
types:
  boolean: bit
  int: int
  double: float
  text: nvarchar(max) collate Latin1_General_100_BIN2
  text(p): nvarchar({p}) collate Latin1_General_100_BIN2
  text(p>4000): nvarchar(max) collate Latin1_General_100_BIN2
  char: nvarchar(max) collate Latin1_General_100_BIN2
  char(p): nchar({p}) collate Latin1_General_100_BIN2
  char(p>4000): nvarchar(max) collate Latin1_General_100_BIN2
  bytes: varbinary(max)
  timestamp: datetime2({p})
  timestamptz: datetimeoffset({p})
  uuid: uniqueidentifier
statements:
  state_turn: update {schema}.{table} set version = version
  first_row: order by (select null) offset 0 rows fetch next 1 rows only
  savepoint: save transaction davit_step
  release_savepoint: ""
  undo_to_savepoint: rollback transaction davit_step
  earlier: dateadd(second, -{seconds}, cast({value} as datetime2))
literals:
  text: N{text}
  date: cast({text} as date)
  time: cast({text} as time)
  timestamp: cast({text} as datetime2)
  timestamptz: cast({utc} as datetimeoffset)
  other_quotes: '\[(?:[^\]]|\]\])*+\]'
state_types:
  word: nvarchar(40) collate Latin1_General_100_BIN2
  name: nvarchar(200) collate Latin1_General_100_BIN2
  line: nvarchar(4000) collate Latin1_General_100_BIN2
  text: nvarchar(max)
  time: datetime2

fragments:
  work_name(name): "#<%= name %>"
  work_table(table, definitions): <%= dialect.kept_table(table, definitions) %>
  work_query(table): <%= dialect.kept_query(table) %>
  kept_query(table): |
    drop table if exists <%= table %>;
    select * into <%= table %> from (
  work_query_end(table): ) q
  allow_numbers(): |
    <% if (columns.inserted.concat(surrogate || []).some(function (c) { return c.always_numbered; })) { %>
    set identity_insert <%= target %> on
    <% } %>

  delete_where(table, condition): delete t from <%= table %> t where <%= condition %>
  truncate(): truncate table <%= target %>

  as_text(value): cast(cast(<%= value %> as nvarchar(max)) as varbinary(max))
  # Bytes are compared as if the shorter were padded with zeros.
  differ(one, other, type): |
    <% var ended = function (value) { return type && type.kind === "bytes" ? "cast(" + value + " as varbinary(max)) + 0x01" : value; }; %>
    not (<%= dialect.alike(ended(one), ended(other)) %>)
  shown(value): convert(nvarchar(200), <%= value %>, 121) collate database_default
  concat(texts): concat(<%= texts.join(", ") %>)
  any_order(): (select null)
  first_rows(count): order by (select null) offset 0 rows fetch next <%= count %> rows only

  history_indexes(): |
    create unique index <%= dialect.own_name("now") %> on <%= target %> (<%= names(columns.key) %>) where <%= history.current %> = <%= history.yes %>;
    create index <%= dialect.own_name("key") %> on <%= target %> (<%= names(columns.key) %>)
  add_column(table, column, rest): alter table <%= table %> add <%= column %> <%= typeSql(column.type) %><%= rest && rest + " with values" %>
  widen_column(column): |
    alter table <%= target %> alter column <%= column %> <%= typeSql(column.type) %><%= column.not_null ? " not null" : " null" %>

  # A varchar turns each letter that its code page lacks into another, and a datetime counts in 300ths of a second.
  outside_type(value, type, spelling): |
    <% var size = /^\w+\((\d+)\)/.exec(spelling), isUtf8 = /_UTF8$/i.test(spelling); %>
    <% var limits = {
         tinyint: value + " not between 0 and 255",
         money: value + " not between -922337203685477.5808 and 922337203685477.5807",
         smallmoney: value + " not between -214748.3648 and 214748.3647",
         datetime: "year(" + value + ") < 1753 or millisecond(" + value + ") % 10 not in (0, 3, 7)",
         smalldatetime: "second(" + value + ") <> 0 or " + value + " not between timestamp '1900-01-01' and timestamp '2079-06-06 23:59:00'"
       }; %>
    <% if (limits[spelling]) { %>
    <%= limits[spelling] %>
    <% } else if (type.kind === "bytes" && size) { %>
    octet_length(<%= value %>) <%= /^binary/.test(spelling) ? "<>" : ">" %> <%= size[1] %>
    <% } else if (/^(varchar|char|text)\b/.test(spelling) && !isUtf8) { %>
    <%= dialect.outside_letters(value, / Latin1_General_|_CP1_/.test(spelling) ? "\\x00-\\x7F\\xA0-\\xFF€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ" : "\\x00-\\x7F") %>
    <% } else if (type.is_text && size) { %>
    <%= /^n/.test(spelling) ? dialect.utf16_length(value) : "strlen(" + value + ")" %> > <%= size[1] %>
    <% } %>
