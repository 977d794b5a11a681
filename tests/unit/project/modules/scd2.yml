like: scd2
steps: {name: Insert new rows, sql: insert}
