# Months that the facts no longer have, once old sales are purged, stay in this table.
sql: |
  select date_trunc('month', s.sold_at)::date as month, p.category,
         sum(s.quantity)::bigint as quantity, sum(s.amount) as amount
  from warehouse.fact_sales s join warehouse.dim_product p using (product_sk)
  group by all
to: warehouse.monthly_sales
load: replace
replace_by: [month]
