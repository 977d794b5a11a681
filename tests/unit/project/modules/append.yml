like: append
steps: {name: Insert new rows, sql: insert}
