# MySQL and MariaDB. Where they differ, each runs only its own comment: /*M! MariaDB */ /*!80017 MySQL */.
holds: {list: json, struct: json, interval: text, uuid: varchar(36)}
ddl_commits: true
rereads_work_tables: false # Only MariaDB can.
# No collation that both have tells "a" from "a " and from "A".
exact: collate /*M! utf8mb4_nopad_bin */ /*!80017 utf8mb4_0900_bin */
key_letters: 750 # An index has room for 3,072 bytes.
types:
  boolean: boolean
  smallint: smallint
  int: int
  bigint: bigint
  decimal: decimal({p},{s})
  long_decimal: longtext
  long_decimal(p): decimal({p},{s})
  long_decimal(p>65): longtext
  real: float
  double: double
  text: longtext
  text(p): varchar({p})
  text(p>750): longtext
  char: longtext
  char(p): char({p}) collate utf8mb4_bin
  char(p>255): longtext
  bytes: longblob
  date: date
  time: time({p})
  timestamp: datetime({p})
  timestamptz: datetime({p}) comment 'timestamptz'
  json: longtext
statements:
  state_turn: update {schema}.{table} set version = version
  earlier: cast({value} as datetime(6)) - interval {seconds} second
  row_list: ""
  state_table: create table {schema}.{table} ({columns}) engine = InnoDB collate /*M! utf8mb4_nopad_bin */ /*!80017 utf8mb4_0900_bin */
state_types: {word: varchar(40), name: varchar(200), line: text, text: longtext, time: datetime(6)}
literals:
  timestamptz: TIMESTAMP {utc}
  interval: "{text}"
  uuid: "{text}"
  other_quotes: '`[^`]*`|#[^\n]*'

fragments:
  # A type without its collation, where that is the exact one.
  bare_type(type, isKey): |
    <% var spelling = typeSql(type); %>
    <% if (!type.native && /decimal/.test(type.kind) && (type.scale < 0 || type.scale > Math.min(30, type.precision))) spelling = "longtext"; %>
    <% var size = /^(?:var)?char\((\d+)/.exec(spelling), endless = /^(tiny|medium|long)?(text|blob)\b/; %>
    <% var room = isKey && dialect.key_room(columns.key); %>
    <% if (isKey && (endless.test(spelling) || (size && size[1] > Number(room) && !type.native))) { %>
    <%= type.kind === "bytes" ? "varbinary" : "varchar" %>(<%= room %>)<%= spelling.replace(/^\S+/, "") %>
    <% } else { %>
    <%= spelling %>
    <% } %>
  key_room(key): |
    <%= Math.floor(dialect.key_letters / Math.max(1, key.filter(function (c) { return c.type.is_text || c.type.kind === "bytes"; }).length)) %>
  is_new_key(field, sql): |
    <%= load.dialect === dialect.name && !target.exists && columns.key.some(function (c) { return c[field] === sql; }) ? "yes" : "" %>
  # MySQL's json rounds numbers and sorts members, while MariaDB's is text with a check.
  column_type(column): |
    <% var stored = target.columns.indexOf(column) >= 0 || target.added.indexOf(column) >= 0; %>
    <% var spelling = dialect.bare_type(column.type, stored && dialect.is_new_key("sql", column.sql)); %>
    <% if (stored && column.type.kind === "json" && spelling === "longtext") { %>
    /*M! json */ /*!80017 longtext collate utf8mb4_0900_bin */
    <% } else { %>
    <%= spelling %><%= /^(longtext|varchar\(\d+\))$/.test(spelling) ? " " + dialect.exact : "" %>
    <% } %>

  # An index added later would commit, and the server has no other good way to join.
  work_index(list): |
    <% var room = dialect.key_room(list); %>
    <% var parts = list.slice(0, 16).map(function (c) {
         var spelling = dialect.bare_type(c.type), size = /^(?:var)?(?:char|binary)\((\d+)/.exec(spelling);
         if (/^(json|geo|point|line|poly|multi|vector)/.test(spelling)) return null;
         if (/^tiny(text|blob)/.test(spelling)) return c.sql + "(" + Math.min(room, 63) + ")";
         return /^\w*(text|blob)/.test(spelling) || (size && size[1] > Number(room)) ? c.sql + "(" + room + ")" : c.sql;
       }).filter(Boolean); %>
    <%= parts.length ? ", key (" + parts.join(", ") + ")" : "" %>
  drop_work_table(table): drop temporary table if exists <%= table %>
  work_table(table, definitions): |
    <% var numbers = (table.columns || []).filter(function (c) { return c.sql === "_davit_row" && table.key.indexOf(c) < 0; }); %>
    <%= dialect.drop_work_table(table) %>;
    create temporary table <%= table %> (<%= definitions + dialect.work_index(table.key) + dialect.work_index(numbers) %>)
  work_query(table): |
    <% var key = definitions(table.key.map(function (c) { return { sql: c.sql, type: c.type }; })); %>
    <%= dialect.drop_work_table(table) %>;
    create temporary table <%= table %><%= key && " (" + key + dialect.work_index(table.key) + ")" %> as

  update_from(table, pairs, source, match, condition): |
    update <%= table %> t join <%= source %> on <%= match %>
    set <%= assignments(pairs, "t") %>
    where <%= condition %>
  delete_where(table, condition): delete t from <%= table %> t where <%= condition %>
  delete_using(table, source, condition): delete t from <%= table %> t join <%= source %> on <%= condition %>
  truncate(): delete from <%= target %> # TRUNCATE would commit.

  # CAST knows only some of the types.
  cast_name(type): |
    <% var spelling = dialect.bare_type(type); %>
    <% if (/^(boolean|smallint|int|bigint)$/.test(type.kind)) { %>
    signed
    <% } else if (/^(bigint|bit)/.test(spelling)) { %>
    unsigned
    <% } else if (/^timestamp/.test(type.kind)) { %>
    datetime(<%= type.precision %>)
    <% } else if (/decimal/.test(type.kind) && spelling !== "longtext") { %>
    decimal(<%= type.precision %>,<%= type.scale %>)
    <% } else { %>
    <%= { real: "float", double: "double", date: "date", time: spelling }[type.kind] || "" %>
    <% } %>
  literal(text, type): |
    <% var name = dialect.cast_name(type), isNull = text === null || text === undefined; %>
    <% var value = quoteText(type.kind === "date" && !isNull ? text.replace(/ \d\d:.*/, "") : text); %>
    <% if (isNull) { %>
    cast(null as <%= name || "char" %>)
    <% } else if (type.kind === "boolean") { %>
    (lower(<%= value %>) in ('true', 't', 'yes', 'y', 'on', '1'))
    <% } else if (type.kind === "bytes") { %>
    unhex(substr(<%= value %>, 3))
    <% } else if (type.kind === "timestamptz") { %>
    <% var instant = "cast(replace(" + value + ", '+00', '') as " + name + ")"; %>
    <%= type.native ? "convert_tz(" + instant + ", '+00:00', @@time_zone)" : instant %>
    <% } else { %>
    <%= name ? "cast(" + value + " as " + name + ")" : value %>
    <% } %>
  as_text(value): convert(<%= value %> using utf8mb4) <%= dialect.exact %>
  shown(value): convert(<%= value %> using utf8mb4)
  differ(one, other): not (<%= one %> <=> <%= other %>)
  same_or_null(one, other): <%= one %> <=> <%= other %>

  # Conditions for the values that the server would change in silence, or refuse without naming their row.
  number_limits(value, type, spelling): |
    <% var size = /\((\d+)(?:,(\d+))?\)/.exec(spelling), limits = []; %>
    <% var range = { tinyint: [-128, 127], "tinyint unsigned": [0, 255], "smallint unsigned": [0, 65535], mediumint: [-8388608, 8388607],
         "mediumint unsigned": [0, 16777215], "int unsigned": [0, 4294967295], "bigint unsigned": [0, "18446744073709551615"] }[spelling]; %>
    <% if (range) limits.push(value + " not between " + range[0] + " and " + range[1]);
       else if (/unsigned/.test(spelling)) limits.push(type.is_text ? value + " like '-%'" : value + " < 0");
       if (spelling === "year") limits.push(value + " <> 0 and " + value + " not between 1901 and 2155");
       if (/^bit/.test(spelling)) limits.push(value + " not between 0 and (1::hugeint << " + size[1] + ") - 1");
       if (type.kind === "long_decimal" && spelling !== "longtext") limits.push(value + " in ('NaN', 'Infinity', '-Infinity')");
       if (/^(float|double)/.test(spelling)) limits.push("not isfinite(" + value + ")", value + " = 0 and signbit(" + value + ")");
       if (/^(float|double)\(/.test(spelling)) {
         var decimal = "try_cast(davit_text(" + value + ") as decimal(" + Math.min(size[1], 38) + "," + size[2] + "))";
         limits.push("cast(cast(" + decimal + " as varchar) as " + type.engine + ") is distinct from " + value);
       } %>
    <%= limits.join(" or ") %>
  moment_limits(value, type): |
    <% var ends = type.native ? ["1970-01-01 00:00:01", "2038-01-19 03:14:07.999999"] : ["0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"]; %>
    <%= value %> not between <%= each(ends, function (end) {
      return type.kind + " " + quoteText(type.kind === "date" ? end.slice(0, 10) : type.kind === "timestamp" ? end : end + "+00");
    }, " and ") %>
  text_limits(value, type, spelling): |
    <% var limits = [], members = "[" + (spelling.match(/'(?:[^']|'')*'/g) || []).join(", ") + "]"; %>
    <% var collation = (/ collate (\w+)$/.exec(spelling) || [0, "utf8mb4"])[1], size = /^(varchar|binary|varbinary)\((\d+)/.exec(spelling); %>
    <% var bytes = type.kind === "bytes" ? "octet_length(" : /^utf8/.test(collation) ? "strlen(" : "length("; %>
    <% var room = { tiny: 255, "": 65535, medium: 16777215 }[(/^(tiny|medium|)(?:text|blob)/.exec(spelling) || [])[1]]; %>
    <% var letters = { ascii: "\\x00-\\x7F", utf8: "\\x00-\\x{FFFF}", utf8mb3: "\\x00-\\x{FFFF}", ucs2: "\\x00-\\x{FFFF}",
         latin1: "\\x00-\\x7F\\x81\\x8D\\x8F\\x90\\x9D\\xA0-\\xFF€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ" }[collation.split("_")[0]]; %>
    <% if (room) limits.push(bytes + value + ") > " + room);
       if (size && Number(size[2]) !== type.precision)
         limits.push((type.kind === "bytes" ? bytes : "length(") + value + (size[1] === "binary" ? ") <> " : ") > ") + size[2]);
       if (/^enum/.test(spelling)) limits.push("not list_contains(" + members + ", " + value + ")");
       if (/^set/.test(spelling))
         limits.push(value + " <> coalesce(array_to_string(list_filter(" + members + ", lambda m: list_contains(string_split(" + value + ", ','), m)), ','), '')");
       if (letters) limits.push("regexp_matches(" + value + ", '[^" + letters + "]')");
       if (spelling === "json") {
         var numbers = "regexp_extract_all(regexp_replace(" + value + ", '\"(?:[^\"\\\\]|\\\\.)*\"', '', 'g'), '-?[0-9][0-9.eE+-]*')";
         var digits = function (n) { return "trim(regexp_replace(" + n + ", '[eE].*|[-.]', '', 'g'), '0')"; };
         limits.push("len(list_filter(" + numbers + ", lambda n: not (regexp_full_match(n, '-?[0-9]+') and try_cast(n as bigint) is not null) and " +
           digits("n") + " is distinct from " + digits("davit_text(try_cast(n as double))") + ")) > 0");
       } %>
    <%= limits.join(" or ") %>
  unstorable(value, type): |
    <% var spelling = dialect.bare_type(type, dialect.is_new_key("value", value)); %>
    <% var limits = isDated(type) ? dialect.moment_limits : /int$|decimal|real|double/.test(type.kind) ? dialect.number_limits :
         type.is_text || type.kind === "bytes" ? dialect.text_limits : null; %>
    <% var exceeds = limits && limits(value, type, spelling); %>
    <% if (exceeds) { %>
    case when <%= exceeds %> then '"' || left(davit_text(<%= value %>), 60) || <%= quoteText('" cannot be stored as it is in a column of the type ' + spelling) %> end
    <% } %>

  widened(value, type): |
    <% var spelling = dialect.bare_type(type), name = dialect.cast_name(type), collation = / collate ((\w+?)_\w+)$/.exec(spelling); %>
    <% need(!type.native || !dialect.unstorable("v", type), "the database may not store " + value + " as it is in a " + spelling); %>
    <% need(type.kind !== "timestamptz" || !load.reach.zoned, "the database may move " + value + " to another time zone"); %>
    <% if (name) { %>
    cast(<%= value %> as <%= name %>)
    <% } else if (type.is_text) { %>
    <%= collation ? "convert(" + value + " using " + collation[2] + ") collate " + collation[1] : dialect.as_text(value) %>
    <% } else { %>
    <%= value %>
    <% } %>
  misfit(value, type): |
    <% if (isDated(type)) { %>
    year(<%= value %>) * month(<%= value %>) * day(<%= value %>) = 0
      or (day(<%= value %>) > 28 and day(<%= value %>) > if(month(<%= value %>) = 2,
        28 + (year(<%= value %>) % 4 = 0 and (year(<%= value %>) % 100 > 0 or year(<%= value %>) % 400 = 0)), 31 - (month(<%= value %>) in (4, 6, 9, 11))))
    <% } else if (type.kind === "time") { %>
    <%= value %> not between time '00:00:00' and time '24:00:00'
    <% } else if (type.kind === "boolean") { %>
    <%= value %> not in (0, 1)
    <% } %>
  insist(condition): cast(case when not (<%= condition %>) then 'a row has a fault' end as signed) is null

  next_value(sequence): nextval(<%= each(sequence.split("."), quoteName, ".") %>)
  unique(list): alter table <%= target %> add unique (<%= names(list) %>)
  history_indexes(): alter table <%= target %> add key (<%= names(columns.key.concat(history.current)) %>)
  add_column(table, column, rest): alter table <%= table %> add column <%= column %> <%= dialect.column_type(column) %><%= rest %>
  # The whole definition is replaced, so a text that names no collation of its own gets the table's again.
  widen_column(column): |
    <% var spelling = column.type.is_text ? dialect.bare_type(column.type).replace(/ collate .*/, "") : dialect.bare_type(column.type); %>
    alter table <%= target %> modify column <%= column %> <%= spelling.replace(/ comment .*/, "") %> <%= (column.attributes || "").replace(/DEFAULT ('(?:[^']|'')*')|'[^']*'/g, function (all, text) { return text && spelling === "longtext" ? "DEFAULT (" + text + ")" : all; }) %>
