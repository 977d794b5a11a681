# Only rows from the last mark on are fetched.
from: erp.products
watermark: changed_at
to: warehouse.dim_product
load: merge
key: [sku]
surrogate: product_sk
