like: replace
steps: {name: Insert new rows, sql: insert}
