path: inbox/customers.csv
columns:
  customer_id: bigint
  name: text
  city: text
  email: text
