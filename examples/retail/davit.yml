name: retail
connections:
  warehouse: duckdb:warehouse.duckdb
  erp: duckdb:erp.duckdb
contexts:
  server:
    connections:
      warehouse: ${env.WAREHOUSE_URL}
