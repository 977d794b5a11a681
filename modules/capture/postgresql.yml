# Capture on PostgreSQL. Each partition or heir is published, or gets a trigger, by itself: a later one, which might have
# no replica identity, is left alone until a load has checked it.
triggers:
  check:
    - name: Check the table
      sql: <%= capture.refuse_other_kinds() %>

# A position is a place in the write-ahead log, as a number. Beside the lists of standard.yml there are:
#   snapshot   the first transaction id that a snapshot lacks, with each earlier one that it lacks
#   mark       a position after all that has committed
#   messages   those of pgoutput, up to the position
#   among      what goes before and after arrays of keys, to make a condition
log:
  open:
    - name: Set the session up
      sql: <%= capture.settings() %>

  check:
    - name: Check the server
      sql: |
        select 'the server has wal_level = ' || setting || '; set it to logical and restart the server, or use `changes: triggers`'
        from pg_settings where name = 'wal_level' and setting <> 'logical'
    - name: Check the table
      sql: <%= capture.refuse_other_kinds() %>
    # Once a table without a replica identity is published, its own updates and deletes fail.
    - name: Check the replica identity
      sql: |
        select format(case
          when c.relpersistence <> 'p' then '%1$s is not logged; use `changes: triggers`'
          when a.attgenerated <> '' then 'the log lacks the generated column %2$I; use `changes: triggers`'
          else 'the log does not name %2$I when a row of %1$s is updated or deleted; make the key its primary key, run '
            '`alter table %1$s replica identity full`, or use `changes: triggers`' end, c.oid::regclass, a.attname)
        from pg_class c join pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
        cross join lateral (select c.relreplident = 'f' or exists (
          select from pg_index i where i.indrelid = c.oid and i.indisvalid and i.indimmediate
            and a.attnum = any ((i.indkey::int2[])[0:i.indnkeyatts - 1])
            and case c.relreplident when 'd' then i.indisprimary when 'i' then i.indisreplident end)) r(identifies)
        where c.oid in (<%= capture.stores() %>) and case when a.attname in (<%= each(capture.key, quoteText) %>)
          then not identifies or a.attgenerated <> '' or c.relpersistence <> 'p'
          else identifies and a.attgenerated <> '' and current_setting('server_version_num')::int >= 180000 end

  find:
    - name: Find the slot
      sql: |
        select p.oid || '/' || p.xmin::text, s.confirmed_flush_lsn - '0/0'
        from pg_replication_slots s, pg_publication p
        where s.slot_name = <%= capture.slot() %> and s.restart_lsn is not null and s.confirmed_flush_lsn is not null
          and to_jsonb(s) ->> 'wal_status' is distinct from 'lost'
          and p.pubname = <%= quoteText(capture.subscriber) %> and obj_description(p.oid, 'pg_publication') = <%= capture.label() %>
          and array(select prrelid from pg_publication_rel where prpubid = p.oid order by 1) = array(<%= capture.stores() %> order by 1)

  start:
    - name: Publish the table
      for_each: select 'for table ' || string_agg('only ' || id::regclass, ', ') from (<%= capture.stores() %>) s(id)
      sql: create publication <%= capture.subscriber %> <%= item[0] %>
    - name: Tell of a long wait
      for_each: select txid_current()
      sql: |
        do 'begin for turn in 1..50 loop if txid_snapshot_xmin(txid_current_snapshot()) >= <%= item[0] %> then return; end if;
          perform pg_sleep(0.02); end loop; raise warning ''waiting for open transactions, to start the capture''; end'
    - name: Make the slot
      sql: select pg_create_logical_replication_slot(<%= capture.slot() %>, 'pgoutput')
    # One may have committed before the slot's start, and still be unseen as it waits for a standby.
    - name: Wait until earlier transactions are seen
      for_each: select txid_current()
      sql: do 'begin while txid_snapshot_xmin(txid_current_snapshot()) < <%= item[0] %> loop perform pg_sleep(0.02); end loop; end'
    - name: Label the publication
      for_each: select quote_literal(<%= capture.label() %>) from pg_publication p where pubname = <%= quoteText(capture.subscriber) %>
      sql: comment on publication <%= capture.subscriber %> is <%= item[0] %>

  stop:
    - name: Drop the slot
      sql: select pg_drop_replication_slot(slot_name) from pg_replication_slots where slot_name = <%= capture.slot() %>
    - name: Drop the publication
      sql: drop publication if exists <%= capture.subscriber %>

  seal:
    - name: Note the table's shape
      sql: select pg_current_wal_insert_lsn() - '0/0', (<%= capture.table_shape() %>), null

  snapshot:
    name: Note what the snapshot lacks
    sql: |
      select txid_snapshot_xmax(s) as first_unseen, unseen from txid_current_snapshot() s left join txid_snapshot_xip(s) unseen on true

  # Only what is on disk can be decoded, and this commit takes those of sessions that do not wait for theirs along.
  mark:
    - name: Mark the log's end
      sql: set local synchronous_commit = local; select pg_logical_emit_message(true, 'davit', '') - '0/0'

  messages:
    name: Read the log
    sql: |
      select data from pg_logical_slot_peek_binary_changes(<%= capture.slot() %>, <%= capture.lsn() %>, null,
        'proto_version', '1', 'publication_names', <%= quoteText(capture.subscriber) %>)

  among:
    - name: Find the key's types
      sql: |
        select <%= quoteText("(" + eachPart("KEY") + ") ") %> || case when by_index then '= any (array' else 'in ' end || '(select '
          || concat_ws(', ', <%= eachPart("'k.COPY::' || format_type(pg_typeof(case when true then t.KEY end), -1)") %>) || ' from unnest(',
          ') k(<%= eachPart("COPY") %>))' || case when by_index then ')' else '' end
        from (select <%= capture.key.length === 1 ? capture.leads_index(capture.key[0]) : "false" %>) one(by_index)
        left join <%= capture.table %> t on false

  release:
    - name: Advance the slot
      sql: |
        select pg_replication_slot_advance(slot_name, <%= capture.lsn() %>) from pg_replication_slots
        where slot_name = <%= capture.slot() %> and confirmed_flush_lsn < <%= capture.lsn() %>

  kept_in:
    - name: Name the slot
      sql: |
        select slot_name from pg_replication_slots where slot_name = <%= capture.slot() %>
        union all select pubname from pg_publication where pubname = <%= quoteText(capture.subscriber) %>

  lag:
    - name: Measure the log to load
      sql: select pg_current_wal_insert_lsn() - confirmed_flush_lsn, 'bytes' from pg_replication_slots where slot_name = <%= capture.slot() %>

  subscribers:
    - name: List the subscribers
      sql: |
        select name, p.oid || '/' || p.xmin::text,
          (select min(schemaname || '.' || tablename) from pg_publication_tables where pubname = name), null, null
        from (select regexp_replace(slot_name, '_[0-9]+$', '') from pg_replication_slots where database = current_database()
          union select pubname from pg_publication) n(name)
        left join pg_publication p on pubname = name order by name

fragments:
  settings(): |
    set default_transaction_isolation = 'read committed';
    select from set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'local'), false) s where s is null
  exists(name): select 1 where to_regclass(<%= quoteText(capture.beside(name)) %>) is not null
  family(): |
    with recursive family(id) as (select <%= quoteText(capture.table) %>::regclass::oid
      union select inhrelid from pg_inherits join family on inhparent = id) select id from family
  stores(): select oid from pg_class where relkind = 'r' and oid in (<%= capture.family() %>)
  refuse_other_kinds(): |
    select oid::regclass || ' is a view or a foreign table; capture the table that has its rows' from pg_class
    where relkind not in ('r', 'p') and oid in (<%= capture.family() %>)

  # An array then finds its rows twice as fast as a join. Where an index might not serve, as in a small partition or under
  # row security, each row would be compared with the whole array.
  leads_index(name): |
    exists (select from pg_class c join pg_index i on i.indrelid = c.oid
      join pg_attribute a on a.attrelid = c.oid and a.attnum = i.indkey[0] join pg_type y on y.oid = a.atttypid
      where c.oid = <%= quoteText(capture.table) %>::regclass and not c.relhassubclass and not c.relrowsecurity
        and i.indisunique and i.indisvalid and i.indpred is null and i.indcollation[0] = a.attcollation
        and a.attname = <%= quoteText(name) %> and y.typcategory <> 'A')

  # A truncation or a rewrite gives a table another file.
  table_shape(): |
    select md5(concat(
      array(select relfilenode from pg_class where oid in (<%= capture.stores() %>) order by oid),
      array(select (attnum, atttypid, atttypmod, array(select enumlabel from pg_enum, pg_type t
          where t.oid = atttypid and enumtypid in (t.oid, t.typelem, t.typbasetype) order by enumsortorder))
        from pg_attribute where attrelid = <%= quoteText(capture.table) %>::regclass and attnum > 0 order by attnum)))

  # The slots of all databases share their names.
  slot(): (<%= quoteText(capture.subscriber + "_") %> || (select oid from pg_database where datname = current_database()))::name
  lsn(): (to_hex(<%= capture.position %>::bigint >> 32) || '/' || to_hex(<%= capture.position %> & 4294967295))::pg_lsn
  label(): |
    'Davit, format 1, ' || md5(concat(p.xmin, array(select r.oid from pg_publication_rel r where prpubid = p.oid order by 1)))

  # Disabling a trigger, even for a while, leaves another xmin. Without one, no shape is the same twice.
  journal_shape(): |
    select md5(concat(
      array(select (c.oid, t.oid, coalesce(t.xmin::text, random()::text)) from pg_class c
        left join pg_trigger t on t.tgrelid = c.oid and t.tgname = <%= quoteText(capture.journal_name) %>
        where c.oid in (<%= capture.stores() %>) order by c.oid),
      array(select (attnum, attname, atttypid, attcollation) from pg_attribute
        where attrelid = <%= quoteText(capture.table) %>::regclass and attname in (<%= each(capture.key, quoteText) %>) order by attnum),
      to_regclass(<%= quoteText(capture.journal()) %>)::oid))

  # CASE sheds a column's size and domain, which could refuse a later value.
  make_journal(): |
    create table <%= capture.journal() %> as
    select cast(null as bigint) as batch, <%= eachPart("case when true then KEY end as COPY") %> from <%= capture.table %> with no data

  # A key that was renamed or no longer fits leaves an entry of NULLs, and no write fails for it. The block that catches
  # this writes nothing, so it takes no transaction id.
  trigger_body(): |
    declare
      earlier <%= capture.journal() %>;
      later <%= capture.journal() %>;
    begin
      begin
        if tg_op <> 'INSERT' then <%= eachPart("earlier.COPY := old.KEY;", " ") %> end if;
        if tg_op <> 'DELETE' then <%= eachPart("later.COPY := new.KEY;", " ") %> end if;
      exception when others then
        later := null;
        earlier := null;
      end;
      if tg_op = 'DELETE' or (tg_op = 'UPDATE' and earlier *<> later) then
        insert into <%= capture.journal() %> values (earlier.*);
      end if;
      if tg_op <> 'DELETE' then
        insert into <%= capture.journal() %> values (later.*);
      end if;
      return null;
    end

  # The trigger's WHEN ties it to the journal, which can then not be dropped from under it.
  make_triggers(): |
    <% var name = capture.journal_name, journal = capture.journal(); %>
    create function <%= journal %>() returns trigger language plpgsql security definer set search_path = pg_catalog, pg_temp
    as <%= quoteText(capture.trigger_body()) %>;
    revoke all on function <%= journal %>() from public;
    <%= capture.between_writers(
      "for store in " + capture.stores() + " loop\n" +
      "  execute 'create trigger " + name + " after insert or update or delete on ' || store::regclass || " +
           quoteText(" for each row when (" + quoteText(journal) + "::regclass is not null) execute function " + journal + "()") + ";\n" +
      "  execute 'alter table only ' || store::regclass || ' enable always trigger " + name + "';\n" +
      "end loop") %>
  drop_triggers(journal): <%= capture.between_writers("drop function if exists " + capture.beside(journal) + "() cascade") %>

  # Writers would queue behind a statement that waits for its lock, so it gives way, and tries again.
  between_writers(statement): |
    set lock_timeout = '200ms';
    do <%= quoteText("declare store oid; told boolean := false; begin loop begin\n" + statement + ";\n" +
      "exit; exception when lock_not_available then\n" +
      "  if not told then raise warning 'waiting for open transactions, to change a table''s triggers'; told := true; end if;\n" +
      "  perform pg_sleep(0.5);\nend; end loop; end") %>;
    reset lock_timeout

  number_entries(batch): |
    update <%= capture.journal() %> set batch = <%= batch %> where batch is null;
    analyze <%= capture.journal() %>
  keep_gain(batch): ""
