# A full extract each day.
path: inbox/customers_*.csv
archive: archive
columns:
  customer_id: int
  name: text
  city: text
  segment: text
  email: text
