# What follows a module's own steps.
steps:
  - name: Fetch the refused rows
    when: path.refuses
    on: engine
    action: fetch_refused
    into: work("refusals")
    sql: <%= fetchRefused() %>

  - name: Fetch their values
    when: path.refuses && path.in_database
    if_any: refused
    on: engine
    action: fetch_refused
    into: fetchedRows(["where j._davit_row in (select _davit_row from " + work("refusals") + ")"])
    sql: |
      create or replace temp table davit_staged as
      <%= stagedRows() %>

  - name: Report the refused rows
    when: path.refuses
    if_any: refused
    on: engine
    sql: <%= reportRejects("temp.davit_refused") %>

  - name: Hold all rejects against max_rejects
    when: path.refuses
    action: limits

  - name: Index the new table
    when: "!target.exists && (direct || !target.embedded) && !keysComeFirst()"
    sql: <%= newIndexes() %>

  - name: Make a work table for the keys of rejected rows
    when: direct && !path.staged && columns.key.length
    if_any: rejected
    sql: <%= workTable(work("held", columns.key, columns.key)) %>

  - name: Send the keys of rejected rows
    when: direct && !path.staged && columns.key.length
    if_any: rejected
    on: engine
    into: work("held")
    sql: <%= heldKeys() %>

  - name: Start over if a written row shares its key with a rejected one
    when: direct && !path.staged && columns.key.length
    if_any: rejected
    action: stage_again
    sql: select 1 from <%= work("held") %> h join <%= target %> t on <%= sameKey("t", "h") %> <%= dialect.first_rows(1) %>

  - name: Refuse a row with the key of an unknown member that is yet to be made
    when: load.unknown.length && surrogate && columns.key.length && !keyIsEnforced()
    fail: the input has a row with {}, which is the unknown member's key; give `unknown` another, or leave that row out
    sql: |
      select <%= shownInTarget(columns.key, "") %> from <%= direct ? target : flow %> f
      where <%= hasValues("f", load.unknown.filter(function (c) { return c.key; })) %>
        and not exists (select 1 from <%= target %> t where <%= isUnknownMember("t") %>)

  - name: Keep the unknown member
    when: load.unknown.length
    sql: |
      <%= insertPairs(target, load.unknown.map(function (c) { return [c, literal(c.value, c.type)]; })) %> <%= dialect.no_table() %>
      where not exists (select 1 from <%= target %> t where <%= isUnknownMember("t") %>)
      <% if (dialect.one_statement && !surrogate) { %>
        and not exists (select 1 from <%= flow %> f where <%= isUnknownMember("f") %>)
      <% } %>

  - name: Move the sequence of <%= item.name %> past the loaded values
    for_each: |-
      columns.inserted.concat(surrogate && !surrogate.drawn_from ? surrogate : []).filter(function (c) { return c.sequence; })
    sql: |-
      <%= dialect.advance_sequence(item, direct || item === surrogate ? target : flow) %>

  - name: After the load
    for_each: load.after
    sql: <%= item %>

  # A key without a hash is sent whatever its values are, but is known to be there should it go missing.
  - name: Write the next load's cache
    when: path.filter && !target.embedded
    on: engine
    action: write_cache
    sql: |
      <% var key = names(columns.key); %>
      select <%= names(columns.key, "s") %>, s._davit_hash from <%= keptRows(path.refuses) %>
      <% if (path.slim) { %>
      union all
      select <%= key %>, _davit_hash from <%= storedKeys() %> where davit_met_same(_davit_stored)
      <% } %>
      <% if (load.delete_missing) { %>
      union all
      select <%= key %>, null from (<%= heldKeys() %>) anti join (select <%= names(columns.key, "s") %> from <%= keptRows(path.refuses) %>) using (<%= key %>)
      <% } %>

  - name: Drop the work tables
    sql: <%= dropWorkTables() %>
