path: inbox/sales_*.csv
columns:
  receipt: bigint
  customer_id: bigint
  sold_at: timestamp
  amount: decimal(12,2)
