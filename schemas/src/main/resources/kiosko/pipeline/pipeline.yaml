# Kiosko's own pipeline. It is read like any other: docs/pipeline.md explains each key.
topic: orders
format: avro
schema: order.avsc
fields:
  order_id: string
  franchise_id: int
  store_id: string
  product_id: string
  quantity: int
  unit_price: decimal
  order_ts: timestamp
id: [order_id]
dimensions:
  - path: dim_store.csv
    join: {store_id: store_id}
    columns: {store_name: string, city: string}
  - path: dim_product.csv
    join: {product_id: product_id}
    columns: {product_name: string, category: string, unit_cost: decimal}
columns:
  revenue: cast(quantity * unit_price as decimal(18,6))
