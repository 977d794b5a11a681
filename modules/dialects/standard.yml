# What a dialect has unless it says otherwise. A fragment is a template with parameters.
holds: {} # The kind of column that a new table gets, for each kind that the database lacks.
holds_members: false # The same goes for the members of lists and structs.
held_natives: "" # How the names start of those of its own types that a table can hold.
# Spellings by kind. "kind(p)" is for a precision other than the usual one, "kind(p>9)" for one above 9.
types: {} # Default: the engine's.
compared_as_text: [json, interval, native, engine]
holds_nul: true
holds_empty_text: true
nan_decimals: false # A decimal column may hold NaN.
booleans: true # A condition is a value, and a boolean column a condition. Otherwise flags are 1 and 0.
history_index: false # It can enforce one current row a key.
keys_first: false # A new table gets its keys and indexes before its rows.
constraints_first: false # No constraint can be added to a table once it is made.
foreign_actions: true # ON DELETE and ON UPDATE.
ddl_commits: false # Making or altering a table ends the transaction. It implies keys_first.
one_statement: false # It has no transactions, so a load must write its table by a single statement.
widens_digits_only: false # A column can only get more digits before the point: int to bigint, say, but not to decimal.
enforces_keys: true # A primary key or unique index refuses a second row.
key_lists: true # A sparse lookup can send it thousands of keys, of several columns, in one IN.
recursive_queries: true # A subquery can start with `with recursive`.
text_letters: {key: 0, other: 0} # The length of a new column for texts of any length; 0 where it needs none.
upper_case: false # It folds bare names to upper case, so new tables and columns are named in upper case.
quotes_own_names: false # A name such as _davit_row is valid, or keeps its letter case, only in quotes.
judges_rows: true # Each value is of its column's type, so that the database route can rely on the types.
plain_words: [and, or, not, is, "null", in, between, case, when, then, else, end, coalesce, abs] # They mean what they do in the engine.
cast_as_text: [] # The kinds that widened() turns into the text that the engine has for them.
typed_constants: false # A text constant is not compared with a date or a timestamp unless it is cast.
rereads_work_tables: true # A query can name a work table twice.
limits_by_query: false # first_rows() takes a subquery.

# For the statements that the program writes itself. A word in braces stands for a quoted name or a list of them.
statements:
  first_row: limit 1
  create_schema: create schema if not exists {schema}
  savepoint: savepoint davit_step
  release_savepoint: release savepoint davit_step
  undo_to_savepoint: rollback to savepoint davit_step
  # For a dry run, whose loads are savepoints in one transaction.
  limit_waiting: "" # For the session, which may be waiting for another of the same run.
  foresee_commit: "" # Fails where a commit would, and drops what a commit would.
  hold_sequence: "" # Selects a statement after which a rollback also takes back the moves of the text {sequence}.
  drop_table: drop table {table}
  earlier: cast({value} as {type}) - interval '{seconds} seconds'
  is_garbled: "" # Whether {column} is not UTF-8, where the driver can find such a column.
  row_list: values # What starts a list of rows after IN.
  create_index: create index {index} on {schema}.{table} ({columns})
  unique_with_nulls: unique ({columns}) # A key in which NULLs are equal, if the catalog can tell of one.
  references: references {schema}.{table} ({columns}) # {bare_schema} is without its catalog.
  skip_foreign_keys: "" # For the session. With constraints_first, `copy` then need not load parents first.
  state_table: create table {schema}.{table} ({columns})
  # Where a DELETE waits for rows that it only passes, two loads could each wait for the other's state. This statement
  # comes first, and locks the one row of {table} until the commit.
  state_turn: ""
  state_index: create index {index} on {schema}.{table} ({columns})
# What a variable becomes in SQL, by its type. {text} is its quoted text, and {utc} that of an instant in UTC.
literals:
  text: "{text}"
  "true": "true"
  "false": "false"
  date: DATE {text}
  time: TIME {text}
  timestamp: TIMESTAMP {text}
  timestamptz: TIMESTAMP WITH TIME ZONE {text}
  interval: INTERVAL {text}
  uuid: UUID {text}
  other_quotes: "" # Matches what is quoted otherwise than by ' and ", and comments that start with #.
# The columns of the state tables. Words (up to 40 letters), names (200) and lines (paths) are compared letter for letter.
state_types: {word: text, name: text, line: text, text: text, number: bigint, time: timestamp}

fragments:
  # A work table's `key` lists the columns by which it is joined, if any.
  work_name(name): <%= name %>
  work_table(table, definitions): create temporary table <%= table %> (<%= definitions %>)
  work_query(table): create temporary table <%= table %> as
  work_query_end(table): ""
  kept_table(table, definitions): |
    drop table if exists <%= table %>;
    create table <%= table %> (<%= definitions %>)
  kept_query(table): |
    drop table if exists <%= table %>;
    create table <%= table %> as
  # Empty where the end of the transaction drops it. Otherwise a rollback must, or else work_table and work_query.
  drop_work_table(table): ""
  fill(table, query): |
    insert into <%= table %> (<%= names(table.columns) %>)
    <%= query %>
  refill(table, query): |
    delete from <%= table %>;
    insert into <%= table %> <%= query %>
  set_aside(table, condition): delete from <%= table %> where <%= condition %>
  delete_numbered(table, numbers): <%= dialect.delete_using(table, numbers + " v", "v._davit_row = t._davit_row") %>
  analyze(table, list): ""
  tune(): ""
  prefer_indexes(): ""

  # The table that these change has the alias t. Rows pair by `match`; each of `pairs` is [column, value], and no value
  # depends on a column that an earlier pair sets.
  update_from(table, pairs, source, match, condition): |
    update <%= table %> as t
    set <%= assignments(pairs) %>
    from <%= source %>
    where <%= match %>
      and <%= condition %>
  delete_where(table, condition): delete from <%= table %> as t where <%= condition %>
  delete_using(table, source, condition): |
    <%= dialect.delete_where(table, "exists (select 1 from " + source + " where " + condition + ")") %>
  # An INSERT up to its FROM.
  insert_into(table, pairs, insertHint, selectHint): |
    <% var overrides = pairs.some(function (pair) { return pair[0].always_numbered; }); %>
    insert<%= insertHint %> into <%= table %> (<%= pairSide(pairs, 0) %>)<%= overrides ? " " + dialect.overriding() : "" %>
    select<%= selectHint %> <%= pairSide(pairs, 1) %>
  truncate(): truncate <%= target %>

  column_type(column): <%= typeSql(column.type) %>
  literal(text, type): cast(<%= quoteText(text) %> as <%= typeSql(type) %>)
  as_text(value): cast(<%= value %> as varchar) # Equal only if the values are the same.
  shown(value): cast(<%= value %> as varchar) # For people.
  in_order(value, type): <%= value %> # Less than another only if the value is.
  # In the engine's SQL: why a column of that type cannot store the value, or NULL. Empty if it stores any.
  unstorable(value, type): ""
  # Where equal values may be stored in several spellings: the column's value as a load would write it.
  respelled(column): ""
  concat(texts): <%= texts.join(" || ") %>
  differ(one, other): <%= one %> is distinct from <%= other %>
  same_or_null(one, other): not (<%= dialect.differ(one, other) %>)
  # The first value is never NULL, and the others are passed over if they are.
  greatest(first, others): |-
    greatest(<%= first %>, <%= each(others, function (value) { return "coalesce(" + value + ", " + first + ")"; }) %>)
  row_number(window): row_number() over (<%= window %>) # The window may lack an order.
  next_number(highest, window): <%= highest %> + <%= dialect.row_number(window) %>
  first_rows(count): limit <%= count %>
  no_table(): "" # The FROM clause of a SELECT that needs none.

  # For the database route. An empty condition says that the database cannot tell. A dialect may also have
  # insist(condition), which is true, or else ends the statement with an error about a value; and
  # table_from_query(query), which makes the target with the query's rows.
  widened(value, type): cast(<%= value %> as <%= typeSql(type) %>)
  plain_text(value): <%= value %> # Without a collation that would win over that of the column it is compared with.
  comparable(value, type): <%= value %> # For a mapping's condition, which is to mean what it does in the engine.
  into_work(value, type): <%= value %> # As a work table can hold it; and back.
  out_of_work(value, type): <%= value %>
  numbered_rows(list, rows): select <%= list %>, <%= dialect.row_number("") %> as _davit_row from <%= rows %> r
  # Selects a row if two have the same _davit_row.
  repeated_number(table): select 1 from (select count(*) as n, max(_davit_row) as numbered from <%= table %>) c where n > numbered
  misfit(value, type): "" # Whether a stored value is none of its column's type. Empty where that cannot be.
  fits_length(value, letters): char_length(<%= value %>) <= <%= letters %>
  fits_number(value, from, to, least, greatest): |-
    <%= value %> between <%= least %> and <%= greatest %><% if (from.kind === "long_decimal" || from.scale > to.scale) { %> and <%= value %> = round(<%= value %>, <%= to.scale %>)<% } %>

  next_value(sequence): nextval(<%= quoteText(sequence) %>)
  advance_sequence(column, rows): ""
  allow_numbers(): "" # Where overriding() is not how a load gets to fill a column that is always numbered.
  create_suffix(): "" # For a mapping that has none.
  overriding(): overriding system value
  primary_key(list): alter table <%= target %> add primary key (<%= names(list) %>)
  unique(list): create unique index <%= quoteName(target.name + "_" + list[0].name + "_key") %> on <%= target %> (<%= names(list) %>)
  history_indexes(): ""
  add_column(table, column, rest): alter table <%= table %> add column <%= column %> <%= column.spelling || typeSql(column.type) %><%= rest %>
  widen_column(column): alter table <%= target %> alter column <%= column %> type <%= typeSql(column.type) %>
