# Each file is loaded once. A sale points to the customer as they were at the time.
from: sales
to: warehouse.fact_sales
load: append
lookups:
  - table: warehouse.dim_customer
    match: {customer_id: customer_id}
    as_of: sold_at
    take: [customer_sk]
checks:
  - {name: positive, condition: amount > 0}
