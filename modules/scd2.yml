help: Keeps each key's versions, with the times between which they were valid.
like: scd2
changes_only: true
direct: target.empty && !history.dated

# The steps first work out `changes`, a row for each version to write, and then apply it. Its _davit_kind is
#   first    a version for a key that has no current one
#   next     a version that follows another
#   amend    new values for the current version
#   close    the end of a version, with none after it
# Where the change filter has shown that a row is a next version (history.by_marks), it is applied from the flow.
# No step that writes the target depends on what another has written, so that all can be one statement.
steps:
  # A load that is no earlier than the last one needs no look at the whole table.
  - name: Refuse a load dated before the stored history
    when: "!target.empty && !history.dated && (load.effective || !history.known || load.at < history.known)"
    fail: &too_early this load is dated {}, before the stored history, which reaches {}; load the extracts in order, or date it with --at
    sql: &reach |
      select <%= history.load_date %>, reach from (
        select max(<%= dialect.greatest("t." + history.from, [versionEnd("t")]) %>) as reach from <%= target %> t
        where <%= load.scope ? "(" + load.scope + "\n)" : ALWAYS %>
        <% if (load.effective) { %>
          and exists (select 1 from <%= work("dates") %> where _davit_first_date = _davit_last_date<% if (history.known) { %> and _davit_last_date < <%= history.time(history.known) %><% } %>)
        <% } %>
      ) h where reach > <%= history.load_date %>

  - name: Refuse a load dated before what others have written
    when: history.by_marks && history.known && load.at >= history.known
    if_any: stale caches
    fail: *too_early
    sql: *reach

  - name: Find keys that return
    sql: |
      <%= workQuery(work("past", null, columns.key)) %>
      select <%= names(columns.key, "h") %>, max(h.<%= history.to %>) as _davit_ended
        <%= latest && latest.stored ? ", max(h." + latest + ") as " + latest : "" %>
      from <%= flow %> f join <%= target %> h on <%= sameKey("h", "f") %>
      where <%= mayBeNew("f") %> and <%= isClosed("h") %>
        and not exists (select 1 from <%= target %> t where <%= sameKey("t", "f") %> and <%= isCurrent("t") %>)
      group by <%= names(columns.key, "h") %><%= endWorkQuery(work("past"), columns.key) %>

  - name: Skip rows older than the current version
    when: latest && (latest.stored || history.dated)
    counter: skipped
    sql: |
      <%= deleteRows(flow, target, "s", isCurrent("s") + " and " + (latest.stored ? isOlder("t", "s") : "t._davit_at < s." + history.from)) %>

  - name: Skip rows older than a closed key's last version
    when: latest && (latest.stored || (history.dated && load.delete_when))
    counter: skipped
    sql: |
      <% var older = [latest.stored && isOlder("t", "p"), history.dated && load.delete_when && "t._davit_at < p._davit_ended"]; %>
      <%= deleteRows(flow, work("past"), "p", "(" + older.filter(Boolean).join(" or ") + ")") %>

  - name: Compare with the current versions
    when: "!history.dated"
    sql: |
      <% var filled = inferred ? isTrue("t." + inferred) : NEVER; %>
      <%= workQuery(work("changes", null, columns.key)) %>
      select * from (
        select<%= hint("select") %> <%= names(columns.all, "f") %>,
          <%= each(columns.previous, function (c) { return previousValue(c, "f", "t") + " as " + c.previous + ","; }, " ") %>
          case
          <% if (load.delete_when) { %>
            when <%= isSet("f._davit_delete") %> then case when t.<%= history.from %> is not null then 'close' end
          <% } %>
            when t.<%= history.from %> is null then 'first'
            when <%= filled %> then 'amend'
            when <%= differ(columns.tracked, "t", "f") %> then 'next'
            when <%= differ(columns.amended, "t", "f") %> then 'amend'
          end as _davit_kind,
          <%= path.marks_recycled ? "case when not " + isSet("f._davit_recycled") + " then f._davit_at end" : history.date("f") %> as _davit_at,
          case when t.<%= history.from %> is null and p._davit_ended is null then <%= history.start %>
            else <%= dialect.greatest(history.date("f"), ["t." + history.from, "p._davit_ended"]) %> end as _davit_from,
          <%= history.time(null) %> as _davit_to, <%= asFlag("t." + history.from + " is not null") %> as _davit_follows_stored, <%= flag(true) %> as _davit_last
        from <%= flow %> f
        left join <%= target %> t on <%= sameKey("t", "f") %> and <%= isCurrent("t") %>
        left join <%= work("past") %> p on <%= sameKey("p", "f") %>
        <% if (history.by_marks) { %>
        where <%= mayBeNew("f") %>
        <% } %>
      ) c where _davit_kind is not null<%= endWorkQuery(work("changes"), columns.key.concat({ sql: "_davit_kind" })) %>

  - name: Refuse a change dated before its key's history
    when: "!target.empty && !history.dated"
    fail: a change is dated {}, before the stored history of its key, which reaches {}
    sql: |
      select _davit_at, _davit_from from <%= work("changes") %>
      where _davit_kind <> 'amend' and _davit_at < _davit_from and _davit_from > <%= history.start %> <%= dialect.first_rows(1) %>

  - name: Count the unchanged rows
    when: "!history.dated"
    counter: unchanged
    sql: |
      select (select count(*) from <%= flow %> f where <%= allOf([load.delete_when && "not " + isSet("_davit_delete"), history.by_marks && mayBeNew("f")]) %>)
        - (select count(*) from <%= work("changes") %> where _davit_kind <> 'close') <%= dialect.no_table() %>

  # Each row is compared with the one before it; before a key's first row stands its current version.
  - name: Line up each key's rows in time
    when: history.dated
    sql: |
      <% var over = " over (partition by " + names(columns.key, "f") + " order by f._davit_at)"; %>
      <% var first = "row_number()" + over + " = 1"; %>
      <% var earlier = function (value, start) { return "case when " + first + " then " + start + " else lag(" + value + ")" + over + " end"; }; %>
      <% var before = function (c) { return earlier("f." + c, "t." + c); }; %>
      <% var changed = function (list) { return "(" + (each(list, function (c) { return differs(c, before(c), "f." + c); }, " or ") || NEVER) + ")"; }; %>
      <% var deletes = load.delete_when ? "f._davit_delete" : flag(false); %>
      <% var filled = inferred ? "(" + first + " and " + isTrue("t." + inferred) + ")" : NEVER; %>
      <%= workQuery(work("timeline")) %>
      select f.*, count(case when _davit_kind in ('first', 'next', 'close') then 1 end)<%= over %> as _davit_version
        <%= each(columns.previous, function (c, i) { return ", count(case when " + isSet("_davit_moved_" + i) + " then 1 end)" + over + " as _davit_moves_" + i; }, "") %>
      from (
        select<%= hint("select") %> <%= names(columns.all, "f") %>, f._davit_at, <%= deletes %> as _davit_delete,
          case
            when <%= isSet(earlier(deletes, asFlag("t." + history.from + " is null"))) %> then case when not <%= isSet(deletes) %> then 'first' end
            when <%= isSet(deletes) %> then 'close'
            when <%= filled %> then 'amend'
            when <%= changed(columns.tracked) %> then 'next'
            when <%= changed(columns.amended) %> then 'amend'
          end as _davit_kind,
          <% columns.previous.forEach(function (c, i) { %>
          <%= asFlag("not " + isSet(deletes) + " and not " + filled + " and " + changed([c])) %> as _davit_moved_<%= i %>,
          case when not <%= isSet(earlier(deletes, flag(false))) %> then <%= before(c) %> end as _davit_old_<%= i %>, t.<%= c.previous %>,
          <% }); %>
          coalesce(t.<%= history.from %>, p._davit_ended) as _davit_since, <%= asFlag("t." + history.from + " is not null") %> as _davit_stored,
          <%= latest.stored ? asFlag(differs(latest, "t." + latest, "f." + latest)) : flag(false) %> as _davit_later
        from <%= flow %> f
        left join <%= target %> t on <%= sameKey("t", "f") %> and <%= isCurrent("t") %>
        left join <%= work("past") %> p on <%= sameKey("p", "f") %>
      ) f<%= endWorkQuery(work("timeline")) %>

  - name: Fold the rows into versions
    when: history.dated
    sql: |
      <% var key = names(columns.key); %>
      <% var over = " over (partition by " + key + ", _davit_version order by _davit_at)"; %>
      <% var stays = "not " + isSet("_davit_delete"); %>
      <%= workQuery(work("changes", null, columns.key)) %>
      <% var newest = " over (partition by " + key + " order by case when " + stays + " then _davit_version else -1 end desc)"; %>
      <% var staying = "max(case when " + stays + " then _davit_version else -1 end) over (partition by " + key + ")"; %>
      select <%= each(columns.all, function (c) { return c.overwritten ? "first_value(" + c + ")" + newest + " as " + c : c; }) %>,
        <%= each(columns.previous, function (c, i) { return "_davit_previous_" + i + " as " + c.previous + ","; }, " ") %>
        case when _davit_version = 0 then 'amend' else _davit_opened end as _davit_kind,
        case when _davit_since is null and _davit_version = 1 then <%= history.start %> else _davit_start end as _davit_from,
        lead(_davit_start) over (partition by <%= key %> order by _davit_version) as _davit_to,
        <%= asFlag(isSet("_davit_stored") + " and _davit_version = 1") %> as _davit_follows_stored,
        <%= asFlag("_davit_version = " + staying) %> as _davit_last
      from (
        select l.*, first_value(_davit_kind)<%= over %> as _davit_opened,
          <%= dialect.greatest("min(_davit_at)" + over, ["_davit_since", history.start]) %> as _davit_start,
          count(_davit_kind)<%= over %> as _davit_changes, lead(_davit_version)<%= over %> as _davit_overtaken
          <% columns.previous.forEach(function (c, i) { %>
          , case when _davit_moves_<%= i %> = 0 then <%= c.previous %> else first_value(_davit_old_<%= i %>)
              over (partition by <%= key %>, _davit_moves_<%= i %> order by _davit_at) end as _davit_previous_<%= i %>
          <% }); %>
        from <%= work("timeline") %> l
      ) r
      where _davit_overtaken is null and (_davit_changes > 0 or (<%= isSet("_davit_later") %> and <%= stays %>))
      <%= endWorkQuery(work("changes"), columns.key.concat({ sql: "_davit_kind" })) %>

  - name: Count the rows that change nothing
    when: history.dated
    counter: unchanged
    sql: select count(*) from <%= work("timeline") %> where _davit_kind is null and not <%= isSet("_davit_delete") %>

  - name: Count the rows that change a version in place
    when: history.dated
    counter: updated
    sql: select count(*) from <%= work("timeline") %> where _davit_kind = 'amend'

  - name: Count the flagged rows
    when: load.delete_when
    counter: skipped
    sql: select count(*) from <%= flow %> where <%= isSet("_davit_delete") %>

  - name: Count the flagged keys
    when: load.delete_when
    counter: deleted
    sql: select count(*) from <%= work("changes") %> where _davit_kind = 'close'

  - name: Change current versions in place
    when: "!history.dated && (columns.amended.length || inferred)"
    counter: updated
    sql: &amend |
      <% var pairs = updates("c", "t", function (column) { return "c." + column.previous; }); %>
      <%= updateRows(pairs, work("changes"), "c", isCurrent("t") + " and c._davit_kind = 'amend'") %>

  - name: Bring current versions up to date
    when: history.dated && (columns.updated.length || inferred)
    sql: *amend

  - name: Overwrite values in the stored versions
    when: columns.overwritten.length
    sql: |
      <% var applies = [isSet("c._davit_last"), "c._davit_kind <> 'close'", differ(columns.overwritten, "t", "c")]; %>
      <%= updateRows(valuesFrom(columns.overwritten, "c"), work("changes"), "c", allOf(applies)) %>

  - name: Close replaced versions
    sql: |
      <%= closeVersions("c._davit_from", work("changes"), "c", "c._davit_kind in ('next', 'close') and " + isSet("c._davit_follows_stored")) %>

  - name: Close versions that are known to have changed
    when: history.by_marks
    sql: <%= closeVersions(history.load_date, flow, "f", isSet("f._davit_is_stored")) %>

  - name: Close missing keys
    when: load.delete_missing
    counter: deleted
    sql: <%= closeVersions(dialect.greatest(history.load_date, ["t." + history.from]), gone, "g") %>

  - name: Insert first versions
    counter: inserted
    sql: <%= insertVersions("first") %>

  - name: Insert next versions
    counter: updated
    sql: <%= insertVersions("next") %>

  - name: Insert the versions that follow those
    when: history.by_marks
    counter: updated
    sql: |
      <%= insertRows("f", { more: currentVersion(history.load_date) }) %>
      from <%= flow %> f where <%= isSet("f._davit_is_stored") %>
