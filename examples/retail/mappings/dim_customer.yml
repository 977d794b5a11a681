# Each extract is loaded in turn and dated by its name, so days that were missed can be caught up.
from: customers
files: each
effective: strptime(regexp_extract(_file, '\d{4}-\d\d-\d\d'), '%Y-%m-%d')
to: warehouse.dim_customer
load: scd2
key: [customer_id]
surrogate: customer_sk
missing: delete
unknown: {customer_sk: -1, name: Unknown}
columns:
  email: {history: overwrite}
