like: merge
changes_only: true
direct: target.empty
options:
  batch: {default: 10, help: Rows at a time}
steps:
  - {name: Update changed rows, sql: update, counter: updated, when: changed}
  - {name: Insert new rows, sql: insert, counter: inserted}
