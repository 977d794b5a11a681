holds: {long_decimal: text, native: text, char: text, text: text}
fragments:
  work_name(name): temp.<%= name %>
  work_table(table, definitions): create temp table <%= table %> (<%= definitions %>)
  work_query(table): create temp table <%= table %> as
  drop_work_table(table): drop table if exists <%= table %>
  # Bytes compare as they are, whatever the column's collation.
  as_text(value): encode(cast(<%= value %> as varchar))
