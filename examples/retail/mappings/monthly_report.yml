sql: select * from warehouse.monthly_sales order by month, category
to: outbox/monthly_sales.csv
load: replace
