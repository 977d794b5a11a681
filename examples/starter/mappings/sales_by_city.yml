sql: |
  select c.city, count(*) as sales, sum(s.amount) as amount
  from warehouse.fact_sales s join warehouse.dim_customer c using (customer_sk)
  group by c.city
to: warehouse.sales_by_city
load: replace
