# From the input to the accepted rows, in the engine. Every load starts with these steps.
steps:
  - name: Make the table
    when: target.sql && !target.exists && !path.makes_table && !dialect.one_statement
    action: define
    sql: |
      <% var suffix = load.create_suffix || dialect.create_suffix(); %>
      <% var key = keysComeFirst() && primaryKey() ? ", primary key (" + names(primaryKey()) + ")" : ""; %>
      <% if (!target.schema_exists) { %>
      <%= dialect.statements.create_schema.split("{schema}").join(target.schema) %>;
      <% } %>
      create table <%= target %> (<%= definitions(target.columns) + key + (load.create_rules || "") %>)<%= suffix && " " + suffix %>

  - name: Index the new table
    when: target.sql && !target.exists && keysComeFirst()
    action: define
    sql: <%= newIndexes() %>

  - name: Add a column
    for_each: target.added
    action: define
    sql: <%= dialect.add_column(target, item, "") %>

  - name: Drop the surrogate's index
    for_each: blockingIndexes()
    sql: drop index <%= target.schema %>.<%= quoteName(item.name) %>

  - name: Widen a column
    for_each: target.widened
    action: define
    sql: <%= dialect.widen_column(item) %>

  - name: Index the surrogate again
    for_each: blockingIndexes()
    sql: create unique index <%= quoteName(item.next_name) %> on <%= target %> (<%= surrogate %>)

  - name: Mark placeholders in <%= item.name %>
    for_each: inferring().filter(function (lookup) { return lookup.lacks_mark; })
    action: define
    sql: <%= dialect.add_column(item.sql, inferredMark(), " default " + flag(false)) %>

  - name: Allow values in numbered columns
    when: target.sql
    sql: <%= dialect.allow_numbers() %>

  - name: Before the load
    for_each: load.before
    sql: <%= item %>

  - name: Check how <%= item.name %> is spelled in the table
    for_each: spellingMatters()
    fail: >-
      the table has {} in "<%= item.name %>", which the database would not find equal to {}, as Davit writes it; respell the column with `davit sql`:
      update <%= target %> set <%= item %> = <%= dialect.respelled(item) %>
    sql: select <%= item %>, <%= dialect.respelled(item) %> from <%= target %> where <%= item %> <> <%= dialect.respelled(item) %> <%= dialect.first_rows(1) %>

  - name: Reject values that their declared types do not take
    on: engine
    for_each: load.input.screens
    sql: <%= item %>

  - name: Compare the two inputs
    when: load.input.comparison
    on: engine
    action: compare
    sql: <%= load.input.comparison %>

  - name: Keep the input in a work table
    when: path.keeps_input && path.in_database
    sql: <%= workQuery(work("fresh")) %> select * from <%= load.reach.from %> r<%= endWorkQuery(work("fresh"), []) %>

  - name: Keep the input
    when: path.keeps_input && !path.in_database
    on: engine
    sql: |
      create or replace temp table davit_fresh as
      <%= withSources() + freshRows() %>

  - name: Bring back the rejected rows
    when: load.pending
    on: engine
    sql: |
      create or replace temp table davit_recycled as
      <%= recycledRows() %>

  - name: Drop rejected rows whose key has a fresh row
    when: load.pending && columns.key.length && columns.key.every(isInput)
    on: engine
    counter: superseded
    sql: |
      delete from temp.davit_recycled r where exists (select 1 from temp.davit_fresh f
        where <%= each(columns.key, function (c) { return "f." + quoteName(c.source) + " = r." + quoteName(c.source); }, " and ") %>)

  - name: Drop rejected rows whose key is gone
    when: load.pending && load.changes
    on: engine
    counter: superseded
    sql: |-
      delete from temp.davit_recycled r<%= onlyTouched() ? " where " + isTouched("r") : "" %>

  - name: Make a work table for the keys of <%= item.name %>
    for_each: inferring()
    sql: <%= workTable(askedKeys(item)) %>

  - name: Send the keys of <%= item.name %>
    for_each: inferring()
    on: route
    into: askedKeys(item)
    sql: <%= lookupKeys(item) %>

  - name: Add placeholders to <%= item.name %>
    for_each: inferring()
    counter: placeholders
    sql: |
      <% var analyze = dialect.analyze(askedKeys(item), []); %>
      <%= analyze && analyze + ";\n" %><%= insertPlaceholders(item) %>

  - name: Move the sequence of <%= item.name %> past its placeholders
    for_each: inferring().filter(function (lookup) { return lookup.surrogate && lookup.surrogate.sequence; })
    if_any: placeholders
    sql: <%= dialect.advance_sequence(item.surrogate, item.sql) %>

  # Each row of the result is a condition that fetches one batch of keys.
  - name: Fetch the needed rows of <%= item.name %>
    for_each: load.lookups.filter(function (lookup) { return lookup.sparse && !path.in_database; })
    on: engine
    action: narrow
    into: item.key
    sql: |
      <% var spoken = dialectNamed(item.dialect); %>
      select <%= quoteText("(" + names(matchedColumns(item)) + ") in (" + spoken.statements.row_list + " ") %> || string_agg(key, ', ') || ')' || versions
      from (
        select (row_number() over () - 1) // 10000 as batch, '(' || <%= each(matchedColumns(item), function (c) {
          var quoted = " || '''' || replace(" + canonical(c.sql, c.type) + ", '''', '''''') || '''' || ";
          return each(inDialect(spoken, literal, "?", c.type).split("'?'"), function (part) { return quoteText(part); }, quoted);
        }, " || ', ' || ") %> || ')' as key
        from (<%= lookupKeys(item) %>)
        where <%= allOf(matchedColumns(item).map(function (c) {
          var unstorable = inDialect(spoken, spoken.unstorable, c.sql, c.type);
          return allOf([c.type.is_text && "not davit_has_nul(" + c + ")", unstorable && "(" + unstorable + ") is null"]);
        })) %>)
      <% /* Current and closed versions have an index each. */ %>
      cross join unnest([<%= each(item.as_of ? [" and " + item.current, " and " + notCurrent(item.current, item.history.current)] : [""], quoteText) %>]) v(versions)
      group by batch, versions

  - name: Check that the change filter's cache is of this very table
    when: path.compares && !target.embedded
    action: check_cache
    counter: stale caches

  - name: Rebuild the cache from the table
    when: path.compares && !target.embedded
    if_any: stale caches
    on: engine
    action: rebuild_cache
    sql: <%= storedRows() %>

  - name: Refuse a table that has a key twice
    when: path.indexed && !keyIsEnforced()
    if_any: stale caches
    on: engine
    fail: |-
      the table has more than one <%= history ? "current " : "" %>row for {}
    sql: <%= repeatedStoredKey() %>

  - name: Index the cache
    when: path.indexed
    on: engine
    action: index_cache
    sql: select count(davit_remember(_davit_stored, _davit_hash)) from <%= storedKeys() %>

  - name: Stage the rows
    when: path.staged && !path.in_database
    on: engine
    sql: |
      create or replace temp table davit_verdicts (_davit_row bigint, rule varchar, column_name varchar, reason varchar);
      create or replace temp table davit_staged as
      <%= stagedRows() %>
