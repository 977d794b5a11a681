help: Inserts new keys and updates changed rows. Equal rows are not touched.
like: merge
changes_only: true
direct: target.empty
steps:
  - name: Skip rows older than the stored ones
    when: latest && latest.stored
    counter: skipped
    sql: |
      delete from <%= flow %> f using <%= target %> t
      where <%= sameKey("t", "f") %> and <%= isOlder("f", "t") %>

  # Deleting comes first, to free values that must be unique, but must not free a number.
  - name: Note the highest surrogate key
    when: surrogate && (load.delete_missing || load.delete_when)
    sql: <%= workQuery(work("highest")) %> select max(<%= surrogate %>) as <%= surrogate %> from <%= target %>

  - name: Delete missing keys
    when: load.delete_missing
    counter: deleted
    sql: delete from <%= target %> t using <%= gone %> g where <%= sameKey("t", "g") %>

  - name: Delete flagged keys
    when: load.delete_when
    counter: deleted
    sql: delete from <%= target %> t using <%= flow %> f where <%= sameKey("t", "f") %> and f._davit_delete

  - name: Set flagged rows aside
    when: load.delete_when
    counter: skipped
    sql: delete from <%= flow %> where _davit_delete

  - name: Update changed rows
    counter: updated
    sql: |
      <% var changes = updates("f", "t", function (c) { return previousValue(c, "f", "t"); }); %>
      <% if (changes) { %>
      update <%= target %> t
      set <%= changes %>
      from <%= flow %> f
      where <%= sameKey("t", "f") %>
        and (<%= differ(columns.compared, "t", "f") %><% if (inferred) { %> or t.<%= inferred %><% } %>)
      <% } %>

  - name: Count the stored keys
    counter: matched
    sql: |
      select (select count(*) from <%= flow %>) - count(*) from <%= flow %> f
      where <%= mayBeNew("f") %> and not exists (select 1 from <%= target %> t where <%= sameKey("t", "f") %>)

  - name: Insert new rows
    counter: inserted
    sql: |
      <%= insertRows("f", { highest: work("highest").made && highestNumber(surrogate, work("highest")) }) %>
      from <%= flow %> f
      where <%= mayBeNew("f") %> and not exists (select 1 from <%= target %> t where <%= sameKey("t", "f") %>)
