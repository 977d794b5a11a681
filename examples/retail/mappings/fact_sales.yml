from: sales
to: warehouse.fact_sales
load: append
key: [receipt]
lookups:
  # The customer as they were at the time of the sale, or else the unknown member.
  - table: warehouse.dim_customer
    match: {customer_id: customer_id}
    as_of: sold_at
    take: [customer_sk]
    unmatched: keep
    default: {customer_sk: -1}
  # The sale of an unknown product is rejected, and tried again at each run.
  - table: warehouse.dim_product
    match: {sku: sku}
    take: [product_sk]
checks:
  - {name: positive_quantity, condition: quantity > 0}
max_rejects: 5
