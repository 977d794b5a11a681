# What Oracle, SQL Server, Db2 and Netezza have in common: no conditions as values, MERGE, and narrow types.
holds: {list: text, struct: text, json: text, interval: varchar(80), uuid: char(36), long_decimal: text}
compared_as_text: [text, native]
holds_nul: false
booleans: false
quotes_own_names: true
judges_rows: false
key_lists: false
recursive_queries: false
types:
  smallint: smallint
  int: integer
  bigint: bigint
  decimal: decimal({p},{s})
  real: real
  double: double precision
  date: date
  time: time({p})
  timestamp: timestamp({p})
literals: {"true": "1", "false": "0", timestamptz: "{text}", interval: "{text}", uuid: "{text}"}
statements:
  first_row: fetch first 1 rows only
  create_schema: create schema {schema}

fragments:
  update_from(table, pairs, source, match, condition): |
    merge into <%= table %> t
    using <%= source %> on (<%= match %>)
    when matched and (<%= condition %>) then update set <%= assignments(pairs) %>
  delete_where(table, condition): delete from <%= table %> t where <%= condition %>
  truncate(): delete from <%= target %> # TRUNCATE is no part of the transaction.

  literal(text, type): |
    <% var isNull = text === null || text === undefined; %>
    <% if (type.kind === "boolean" && !isNull) { %>
    <%= /^(t|true|y|yes|on|1)$/i.test(text) ? 1 : 0 %>
    <% } else if (type.is_text && type.kind !== "long_decimal") { %>
    <%= quoteText(text) %>
    <% } else { %>
    <%= dialect.typed(quoteText(isNull ? null : text.replace(type.kind === "date" ? / .*/ : /\+00$/, "")), type) %>
    <% } %>
  typed(text, type): cast(<%= text %> as <%= typeSql(type) %>) # A timestamptz comes in UTC, with no offset.
  # Texts are compared as if the shorter were padded with spaces.
  as_text(value): <%= dialect.concat([value, "'.'"]) %>
  shown(value): cast(<%= value %> as varchar(1000))
  alike(one, other): case when <%= one %> = <%= other %> or (<%= one %> is null and <%= other %> is null) then 1 else 0 end = 1
  same_or_null(one, other): <%= dialect.alike(one, other) %>
  differ(one, other): not (<%= dialect.alike(one, other) %>)
  greatest(first, others): |-
    <%= others.reduce(function (most, value) { return "case when " + value + " > " + most + " then " + value + " else " + most + " end"; }, first) %>
  row_number(window): |
    row_number() over (<%= /order by/.test(window) ? window : (window + " order by " + dialect.any_order()).trim() %>)
  any_order(): "null"
  first_rows(count): fetch first <%= count %> rows only

  next_value(sequence): next value for <%= sequence %>
  overriding(): ""
  unique(list): alter table <%= target %> add unique (<%= names(list) %>)
  own_name(purpose): <%= quoteName(target.name.slice(0, 100) + "_" + purpose) %>
  history_indexes(): |
    create index <%= target.schema %>.<%= dialect.own_name("KEY") %> on <%= target %> (<%= names(columns.key.concat(history.current)) %>)

  # Each of these is a condition in the engine's SQL for values that the database would change, or refuse without naming
  # their row. A dialect adds its own in outside_type().
  outside_calendar(value, type): |
    <% var zone = type.kind === "timestamptz" ? "+00" : ""; %>
    <%= value %> not between <%= type.kind %> '0001-01-01<%= zone && " 00:00:00" + zone %>' and <%= type.kind %> '9999-12-31<%= type.kind === "date" ? "" : " 23:59:59.999999" + zone %>'
  outside_numbers(value, type): |
    not isfinite(<%= value %>) or (<%= value %> = 0 and signbit(<%= value %>))
      or (<%= value %> <> 0 and abs(<%= value %>) < <%= type.kind === "real" ? "1.18e-38" : "2.23e-308" %>)
  outside_letters(value, letters): regexp_matches(<%= value %>, '[^<%= letters %>]')
  outside_type(value, type, spelling): ""
  unstorable(value, type): |
    <% var spelling = typeSql(type); %>
    <% var usual = /^(date|timestamp)/.test(type.kind) ? dialect.outside_calendar(value, type) :
         /^(real|double)$/.test(type.kind) ? dialect.outside_numbers(value, type) :
         type.kind === "time" ? value + " > time '23:59:59.999999'" : ""; %>
    <% var outside = [usual, dialect.outside_type(value, type, spelling)].filter(Boolean).join(" or "); %>
    <% if (type.kind === "native") { %>
    case when <%= value %> is not null then <%= quoteText("Davit cannot tell whether the type " + spelling + " stores a value as it is; fill this column in `after`") %> end
    <% } else if (outside) { %>
    case when <%= outside %> then '"' || left(davit_text(<%= value %>), 60) || <%= quoteText('" cannot be stored as it is in a column of the type ' + spelling) %> end
    <% } %>
  utf16_length(value): length(regexp_replace(<%= value %>, '[^\x00-\x{FFFF}]', '..', 'g'))
