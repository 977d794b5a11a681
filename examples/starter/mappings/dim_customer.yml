# Change a city in inbox/customers.csv and run again: the customer gets a new version.
from: customers
to: warehouse.dim_customer
load: scd2
key: [customer_id]
surrogate: customer_sk
missing: delete
columns:
  email: {history: overwrite}
