name: starter
connections:
  # Or a server: postgresql://etl@localhost/warehouse
  warehouse: duckdb:warehouse.duckdb
